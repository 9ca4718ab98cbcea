#include <algorithm>

#include "cc/kernels/cpu/common/channels.h"

namespace oarlock::cpu {

void batch_norm_grad(const Tensor& x, const std::optional<Tensor>& weight, const Tensor& mean,
                     const Tensor& inv_std, const Tensor& out_grad, bool training, Tensor* x_grad,
                     Tensor* weight_grad, Tensor* bias_grad) {
  const int64_t channels = x.size(1);
  const Tensor input = contiguous(x);
  const Tensor incoming = contiguous(out_grad);
  const std::vector<double> means = channel_values(mean, channels);
  const std::vector<double> inverses = channel_values(inv_std, channels);
  const std::vector<double> weights = channel_values(weight, channels, 1);

  visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    const T* values = input.data<T>();
    const T* gradients = incoming.data<T>();
    const std::vector<double> bias_sums =
        channel_sums(x, [&](int64_t, int64_t i) { return gradients[i]; });
    const std::vector<double> weight_sums = channel_sums(x, [&](int64_t channel, int64_t i) {
      return gradients[i] * (values[i] - means[channel]) * inverses[channel];
    });
    if (bias_grad) std::copy(bias_sums.begin(), bias_sums.end(), bias_grad->data<T>());
    if (weight_grad) std::copy(weight_sums.begin(), weight_sums.end(), weight_grad->data<T>());
    if (!x_grad || x.numel() == 0) return;

    const auto count = static_cast<double>(x.numel() / channels);
    T* results = x_grad->data<T>();
    for_each_channel_run(x, [&](int64_t channel, int64_t begin, int64_t end) {
      const auto scale = static_cast<T>(weights[channel] * inverses[channel]);
      if (!training) {
        for (int64_t i = begin; i < end; ++i) results[i] = gradients[i] * scale;
        return;
      }
      // Each element also moves the mean and variance that all of them are normalised by.
      const auto centre = static_cast<T>(means[channel]);
      const auto through_mean = static_cast<T>(bias_sums[channel] / count);
      const auto through_variance =
          static_cast<T>(weight_sums[channel] * inverses[channel] / count);
      for (int64_t i = begin; i < end; ++i) {
        results[i] =
            (gradients[i] - through_mean - (values[i] - centre) * through_variance) * scale;
      }
    });
  });
}

}  // namespace oarlock::cpu
