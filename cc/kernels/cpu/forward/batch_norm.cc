#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>
#include <vector>

#include "cc/kernels/cpu/common/boxes.h"
#include "cc/kernels/cpu/common/channels.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

struct Statistics {
  std::vector<double> means, variances;
};

// Sums are taken about a centre, so that a large mean does not swamp the variance. For float, any
// element is near enough. For double, a second pass takes the mean from the first.
template <class T>
void measure(const ChannelBlock& block, const T* x, Statistics& found) {
  const auto count =
      static_cast<double>(block.runs.count * (block.runs.length / (block.last - block.first)));
  for (int64_t channel = block.first; channel < block.last; ++channel) {
    found.means[channel] = x[(channel - block.first) * block.columns];
  }
  for (int passes = std::is_same_v<T, double> ? 2 : 1; passes > 0; --passes) {
    ChannelBlock::Numbers<double> centres, sums, squares;
    for (int64_t channel = block.first; channel < block.last; ++channel) {
      if (!std::isfinite(found.means[channel])) found.means[channel] = 0;
      block.set(centres, channel, found.means[channel]);
    }
    block.clear(sums);
    block.clear(squares);
    OARLOCK_SIMD(sum_channel, T)
    (block.runs,
     {.a = x, .a_centre = centres.data(), .sums = sums.data(), .products = squares.data()});
    for (int64_t channel = block.first; channel < block.last; ++channel) {
      const double error = block.total(sums, channel) / count;
      found.means[channel] += error;
      found.variances[channel] =
          std::max(block.total(squares, channel) / count - error * error, 0.0);
    }
  }
}

}  // namespace

void batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                bool training, double momentum, double epsilon, Tensor* out, Tensor* next_mean,
                Tensor* next_var, Tensor* mean, Tensor* inv_std) {
  const int64_t channels = x.size(1);
  Statistics running{channel_values(running_mean, channels), channel_values(running_var, channels)};
  Statistics used = running;
  const std::vector<double> scales = channel_values(weight, channels, 1);
  const std::vector<double> shifts = channel_values(bias, channels);
  std::vector<double> inverses(channels);
  const auto invert = [&](int64_t channel) {
    return inverses[channel] = 1 / std::sqrt(used.variances[channel] + epsilon);
  };

  for (int64_t channel = 0; x.numel() == 0 && channel < channels; ++channel) invert(channel);
  for (Boxes box = Boxes::to_widen_along(x, 1); x.numel() > 0 && box.next();) {
    const Tensor input = widened(box.part(x));
    const WideResult result(box.part(*out));
    visit_compute_float(x.dtype(), [&]<class T>() {
      const T* from = input.data<T>();
      T* to = result.wide().data<T>();
      for_each_channel_block(input.shape(), box.start(1), [&](const ChannelBlock& block) {
        if (training) measure(block, from + block.offset, used);
        ChannelBlock::Numbers<T> centre, scale, shift;
        for (int64_t channel = block.first; channel < block.last; ++channel) {
          block.set(centre, channel, used.means[channel]);
          block.set(scale, channel, scales[channel] * invert(channel));
          block.set(shift, channel, shifts[channel]);
        }
        OARLOCK_SIMD(map_channel, T)
        (block.runs,
         {to + block.offset, from + block.offset, centre.data(), scale.data(), shift.data()});
      });
    });
    result.finish();
  }

  if (training && x.numel() > 0) {
    const auto count = static_cast<double>(x.numel() / channels);
    const auto blend = [=](double& kept, double seen) {
      kept = momentum * kept + (1 - momentum) * seen;
    };
    const double unbiasing = count / (count - 1);
    for (int64_t channel = 0; channel < channels; ++channel) {
      blend(running.means[channel], used.means[channel]);
      blend(running.variances[channel], used.variances[channel] * unbiasing);
    }
  }
  store_channel_values(running.means, next_mean);
  store_channel_values(running.variances, next_var);
  store_channel_values(used.means, mean);
  store_channel_values(inverses, inv_std);
}

}  // namespace oarlock::cpu
