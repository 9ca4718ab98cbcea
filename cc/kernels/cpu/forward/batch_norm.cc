#include <cmath>

#include "cc/kernels/cpu/common/channels.h"

namespace oarlock::cpu {

void batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                bool training, double momentum, double epsilon, Tensor* out, Tensor* next_mean,
                Tensor* next_var, Tensor* mean, Tensor* inv_std) {
  const int64_t channels = x.size(1);
  const Tensor input = contiguous(x);
  std::vector<double> means = channel_values(running_mean, channels);
  std::vector<double> variances = channel_values(running_var, channels);
  std::vector<double> scales = channel_values(weight, channels, 1);
  const std::vector<double> shifts = channel_values(bias, channels);
  copy_into(*next_mean, running_mean);
  copy_into(*next_var, running_var);

  visit_compute_float(x.dtype(), [&]<class T>() {
    using Run = ChannelRun<T>;
    if (training && x.numel() > 0) {
      std::vector<double> running_means = std::move(means);
      std::vector<double> running_variances = std::move(variances);
      const auto count = static_cast<double>(x.numel() / channels);
      means =
          channel_sums<T>(x.shape(), input, {}, [](const Run& run, int64_t i) { return run.x[i]; });
      for (double& sum : means) sum /= count;
      variances = channel_sums<T>(x.shape(), input, {}, [&](const Run& run, int64_t i) {
        const double centred = run.x[i] - means[run.channel];
        return centred * centred;
      });
      const auto blend = [=](double& running, double now) {
        running = momentum * running + (1 - momentum) * now;
      };
      for (int64_t channel = 0; channel < channels; ++channel) {
        blend(running_means[channel], means[channel]);
        blend(running_variances[channel], variances[channel] / (count - 1));
        variances[channel] /= count;
      }
      store_channel_values(running_means, next_mean);
      store_channel_values(running_variances, next_var);
    }
    for (int64_t channel = 0; channel < channels; ++channel) {
      const double inverse = 1 / std::sqrt(variances[channel] + epsilon);
      mean->data<T>()[channel] = static_cast<T>(means[channel]);
      inv_std->data<T>()[channel] = static_cast<T>(inverse);
      scales[channel] *= inverse;
    }
    for_each_channel_run<T>(x.shape(), {input, Tensor(), *out}, [&](const Run run) {
      const auto centre = static_cast<T>(means[run.channel]);
      const auto scale = static_cast<T>(scales[run.channel]);
      const auto shift = static_cast<T>(shifts[run.channel]);
      for (int64_t i = 0; i < run.length; ++i) run.result[i] = (run.x[i] - centre) * scale + shift;
    });
  });
}

}  // namespace oarlock::cpu
