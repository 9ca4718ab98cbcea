#include "cc/kernels/cpu/common/channels.h"

namespace oarlock::cpu {

void batch_norm_grad(const Tensor& x, const std::optional<Tensor>& weight, const Tensor& mean,
                     const Tensor& inv_std, const Tensor& out_grad, bool training, Tensor* x_grad,
                     Tensor* weight_grad, Tensor* bias_grad) {
  const int64_t channels = x.size(1);
  const bool reads_x = weight_grad != nullptr || (training && x_grad != nullptr);
  const Tensor input = reads_x ? contiguous(x) : Tensor();
  const Tensor incoming = contiguous(out_grad);
  const std::vector<double> means = channel_values(mean, channels);
  const std::vector<double> inverses = channel_values(inv_std, channels);

  visit_compute_float(x.dtype(), [&]<class T>() {
    using Run = ChannelRun<T>;
    const std::vector<double> bias_sums = channel_sums<T>(
        x.shape(), {}, incoming, [](const Run& run, int64_t i) { return run.out_grad[i]; });
    std::vector<double> weight_sums;
    if (reads_x) {
      weight_sums = channel_sums<T>(x.shape(), input, incoming, [&](const Run& run, int64_t i) {
        return run.out_grad[i] * (run.x[i] - means[run.channel]) * inverses[run.channel];
      });
    }
    store_channel_values(bias_sums, bias_grad);
    store_channel_values(weight_sums, weight_grad);
    if (!x_grad || x.numel() == 0) return;

    const std::vector<double> weights = channel_values(weight, channels, 1);
    const auto count = static_cast<double>(x.numel() / channels);
    for_each_channel_run<T>(x.shape(), {input, incoming, *x_grad}, [&](const Run run) {
      const int64_t channel = run.channel;
      const auto scale = static_cast<T>(weights[channel] * inverses[channel]);
      if (!training) {
        for (int64_t i = 0; i < run.length; ++i) run.result[i] = run.out_grad[i] * scale;
        return;
      }
      // Each element also moves the mean and variance that all of them are normalised by.
      const auto centre = static_cast<T>(means[channel]);
      const auto through_mean = static_cast<T>(bias_sums[channel] / count);
      const auto through_variance =
          static_cast<T>(weight_sums[channel] * inverses[channel] / count);
      for (int64_t i = 0; i < run.length; ++i) {
        run.result[i] =
            (run.out_grad[i] - through_mean - (run.x[i] - centre) * through_variance) * scale;
      }
    });
  });
}

}  // namespace oarlock::cpu
