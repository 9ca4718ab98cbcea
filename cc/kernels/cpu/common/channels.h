// Loops over the channels of a contiguous [batch, channels, ...] tensor, for batch normalisation.
#pragma once

#include <optional>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {

// Calls visit(channel, begin, end) for each run of a channel's elements. One thread sees all the
// runs of a channel, in order.
template <class Visit>
void for_each_channel_run(const Tensor& x, Visit visit) {
  if (x.numel() == 0) return;
  const Lanes lanes(x.shape(), 1);
  parallel_for(lanes.size, kMoveGrain / lanes.count() + 1, [&](int64_t first, int64_t last) {
    for (int64_t image = 0; image < lanes.outer; ++image) {
      for (int64_t channel = first; channel < last; ++channel) {
        const int64_t begin = (image * lanes.size + channel) * lanes.inner;
        visit(channel, begin, begin + lanes.inner);
      }
    }
  });
}

// For each channel, the sum of term(channel, offset) over its elements.
template <class Term>
std::vector<double> channel_sums(const Tensor& x, Term term) {
  std::vector<double> sums(x.size(1));
  for_each_channel_run(x, [&](int64_t channel, int64_t begin, int64_t end) {
    // Independent sums, so that one addition need not wait for the last.
    double parts[4] = {};
    for (; begin + 4 <= end; begin += 4) {
      for (int64_t i = 0; i < 4; ++i) parts[i] += term(channel, begin + i);
    }
    for (; begin < end; ++begin) parts[0] += term(channel, begin);
    sums[channel] += (parts[0] + parts[1]) + (parts[2] + parts[3]);
  });
  return sums;
}

inline std::vector<double> channel_values(const std::optional<Tensor>& values, int64_t channels,
                                          double if_absent = 0) {
  if (!values) return std::vector<double>(channels, if_absent);
  const Tensor wide = contiguous(*values, DType::FLOAT64);
  return {wide.data<double>(), wide.data<double>() + channels};
}

}  // namespace oarlock::cpu
