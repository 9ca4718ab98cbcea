#include <optional>
#include <vector>

#include "cc/kernels/cpu/common/boxes.h"
#include "cc/kernels/cpu/common/channels.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

struct ChannelGradients {
  std::vector<double> means, inverses, weights;
  std::vector<double> bias_sums, weight_sums;

  // If `x` is null, the weights' sums mean nothing.
  template <class T>
  void sum(const ChannelBlock& block, const T* x, const T* out_grad) {
    ChannelBlock::Numbers<double> zeros, centres, sums, products;
    block.clear(zeros);
    block.clear(sums);
    block.clear(products);
    for (int64_t channel = block.first; channel < block.last; ++channel) {
      block.set(centres, channel, means[channel]);
    }
    OARLOCK_SIMD(sum_channel, T)
    (block.runs, {out_grad, zeros.data(), x, centres.data(), sums.data(), products.data()});
    for (int64_t channel = block.first; channel < block.last; ++channel) {
      bias_sums[channel] = block.total(sums, channel);
      weight_sums[channel] = block.total(products, channel) * inverses[channel];
    }
  }

  // In training, each element also moves the mean and variance that all of them are normalised by,
  // by `share` of its own change. Otherwise `x` is null.
  template <class T>
  void pass_back(const ChannelBlock& block, const T* x, const T* out_grad, double share,
                 T* x_grad) const {
    ChannelBlock::Numbers<T> through_mean, scale, zeros, centre, through_variance;
    block.clear(zeros);
    for (int64_t channel = block.first; channel < block.last; ++channel) {
      block.set(scale, channel, weights[channel] * inverses[channel]);
      block.set(centre, channel, means[channel]);
      block.set(through_mean, channel, x != nullptr ? bias_sums[channel] * share : 0);
      block.set(through_variance, channel, weight_sums[channel] * inverses[channel] * share);
    }
    OARLOCK_SIMD(map_channel, T)
    (block.runs, {x_grad, out_grad, through_mean.data(), scale.data(), zeros.data(), x,
                  centre.data(), through_variance.data()});
  }
};

}  // namespace

void batch_norm_grad(const Tensor& x, const std::optional<Tensor>& weight, const Tensor& mean,
                     const Tensor& inv_std, const Tensor& out_grad, bool training, Tensor* x_grad,
                     Tensor* weight_grad, Tensor* bias_grad) {
  const int64_t channels = x.size(1);
  const bool reads_x = weight_grad != nullptr || (training && x_grad != nullptr);
  ChannelGradients gradients{channel_values(mean, channels), channel_values(inv_std, channels),
                             channel_values(x_grad ? weight : std::nullopt, channels, 1),
                             std::vector<double>(channels), std::vector<double>(channels)};
  for (Boxes box = Boxes::to_widen_along(out_grad, 1); x.numel() > 0 && box.next();) {
    const Tensor input = reads_x ? widened(box.part(x)) : Tensor();
    const Tensor incoming = widened(box.part(out_grad));
    const auto result = x_grad ? std::optional<WideResult>(box.part(*x_grad)) : std::nullopt;
    const double share = static_cast<double>(channels) / static_cast<double>(x.numel());
    visit_compute_float(x.dtype(), [&]<class T>() {
      for_each_channel_block(incoming.shape(), box.start(1), [&](const ChannelBlock& block) {
        const T* from = reads_x ? input.data<T>() + block.offset : nullptr;
        const T* gradient = incoming.data<T>() + block.offset;
        if (reads_x || bias_grad) gradients.sum(block, from, gradient);
        if (!result) return;
        gradients.pass_back(block, training ? from : nullptr, gradient, share,
                            result->wide().data<T>() + block.offset);
      });
    });
    if (result) result->finish();
  }
  store_channel_values(gradients.bias_sums, bias_grad);
  store_channel_values(gradients.weight_sums, weight_grad);
}

}  // namespace oarlock::cpu
