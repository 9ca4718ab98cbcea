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

  visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    const T* values = input.data<T>();
    if (training && x.numel() > 0) {
      const auto count = static_cast<double>(x.numel() / channels);
      means = channel_sums(x, [&](int64_t, int64_t i) { return values[i]; });
      for (double& sum : means) sum /= count;
      variances = channel_sums(x, [&](int64_t channel, int64_t i) {
        const double centred = values[i] - means[channel];
        return centred * centred;
      });
      const auto blend = [=](T& running, double now) {
        running = static_cast<T>(momentum * running + (1 - momentum) * now);
      };
      for (int64_t channel = 0; channel < channels; ++channel) {
        blend(next_mean->data<T>()[channel], means[channel]);
        blend(next_var->data<T>()[channel], variances[channel] / (count - 1));
        variances[channel] /= count;
      }
    }
    for (int64_t channel = 0; channel < channels; ++channel) {
      const double inverse = 1 / std::sqrt(variances[channel] + epsilon);
      mean->data<T>()[channel] = static_cast<T>(means[channel]);
      inv_std->data<T>()[channel] = static_cast<T>(inverse);
      scales[channel] *= inverse;
    }
    T* results = out->data<T>();
    for_each_channel_run(x, [&](int64_t channel, int64_t begin, int64_t end) {
      const auto centre = static_cast<T>(means[channel]);
      const auto scale = static_cast<T>(scales[channel]);
      const auto shift = static_cast<T>(shifts[channel]);
      for (int64_t i = begin; i < end; ++i) results[i] = (values[i] - centre) * scale + shift;
    });
  });
}

}  // namespace oarlock::cpu
