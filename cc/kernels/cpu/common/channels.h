// Loops over the channels of a contiguous [batch, channels, ...] tensor, for batch normalisation.
#pragma once

#include <optional>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/host_copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {

// The tensors that a loop reads and writes. They are contiguous and of one shape, or undefined.
struct ChannelOperands {
  const Tensor& x;
  const Tensor& out_grad;
  const Tensor& result;
};

// Adjacent elements of one channel, in each of those.
template <class T>
struct ChannelRun {
  int64_t channel;
  int64_t length;
  const T* x;
  const T* out_grad;
  T* result;
};

// Calls visit(run) for each run. One thread sees all the runs of a channel, in order.
template <class T, class Visit>
void for_each_channel_run(const Shape& shape, const ChannelOperands& operands, Visit visit) {
  if (numel_of(shape) == 0) return;
  const Lanes lanes(shape, 1);
  parallel_for(lanes.size, kMoveGrain / lanes.count() + 1, [&](int64_t first, int64_t last) {
    Window<T> x(operands.x), out_grad(operands.out_grad), result(operands.result);
    for (int64_t image = 0; image < lanes.outer; ++image) {
      for (int64_t channel = first; channel < last; ++channel) {
        const int64_t begin = (image * lanes.size + channel) * lanes.inner;
        for_each_stretch_of(begin, begin + lanes.inner, [&](int64_t start, int64_t length) {
          visit(ChannelRun<T>{channel, length, x.read(start, length), out_grad.read(start, length),
                              result.write(start, length)});
        });
      }
    }
  });
}

// For each channel, the sum of term(run, index in the run) over its elements.
template <class T, class Term>
std::vector<double> channel_sums(const Shape& shape, const Tensor& x, const Tensor& out_grad,
                                 Term term) {
  std::vector<double> sums(shape[1]);
  for_each_channel_run<T>(shape, {x, out_grad, Tensor()}, [&](const ChannelRun<T>& run) {
    // Independent sums, so that one addition need not wait for the last.
    double parts[4] = {};
    int64_t at = 0;
    for (; at + 4 <= run.length; at += 4) {
      for (int64_t i = 0; i < 4; ++i) parts[i] += term(run, at + i);
    }
    for (; at < run.length; ++at) parts[0] += term(run, at);
    sums[run.channel] += (parts[0] + parts[1]) + (parts[2] + parts[3]);
  });
  return sums;
}

inline std::vector<double> channel_values(const std::optional<Tensor>& values, int64_t channels,
                                          double if_absent = 0) {
  if (!values) return std::vector<double>(channels, if_absent);
  const Tensor wide = contiguous(*values, DType::FLOAT64);
  return {wide.data<double>(), wide.data<double>() + channels};
}

// `target` may be null.
inline void store_channel_values(const std::vector<double>& values, const Tensor* target) {
  if (target == nullptr || values.empty()) return;
  detail::convert_span(target->bytes(), target->dtype(), values.data(), DType::FLOAT64,
                       target->numel());
}

}  // namespace oarlock::cpu
