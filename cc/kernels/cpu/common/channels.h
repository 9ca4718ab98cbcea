// Loops over the channels of a contiguous [batch, channels, ...] tensor, for batch normalisation.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/host_copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/simd/batch_norm_loops.h"

namespace oarlock::cpu {

// Channels that a thread takes through every pass while they are in its cache. It is one channel,
// unless their planes are too small for vectors. Then each element of a plane is a column.
struct ChannelBlock {
  static constexpr int64_t kLeastPlane = 16;
  static constexpr int64_t kMostColumns = 256;
  // A number for each column, or for the one channel.
  template <class T>
  using Numbers = std::array<T, kMostColumns>;

  int64_t first, last;  // Channels, of which `last` is past the end.
  int64_t offset;       // Of the first element.
  int64_t columns;      // In each channel.
  Runs runs;

  template <class T>
  void set(Numbers<T>& numbers, int64_t channel, double value) const {
    std::fill_n(&numbers[(channel - first) * columns], columns, static_cast<T>(value));
  }
  template <class T>
  void clear(Numbers<T>& numbers) const {
    std::fill_n(numbers.begin(), (last - first) * columns, T{0});
  }
  double total(const Numbers<double>& numbers, int64_t channel) const {
    const double* begin = &numbers[(channel - first) * columns];
    return std::accumulate(begin + 1, begin + columns, *begin);
  }
};

// Calls visit(block) on the thread pool, for a tensor that is not empty. Its channels are numbered
// from `first_channel`.
template <class Visit>
void for_each_channel_block(const Shape& shape, int64_t first_channel, Visit visit) {
  const Lanes lanes(shape, 1);
  const bool by_column = lanes.inner < ChannelBlock::kLeastPlane;
  const int64_t step = by_column ? ChannelBlock::kMostColumns / lanes.inner : 1;
  // Threads share out whole cache lines.
  const int64_t unit = by_column ? ChannelBlock::kLeastPlane : 1;
  const int64_t grain = kMoveGrain / 4 / (lanes.count() * unit);
  parallel_for((lanes.size + unit - 1) / unit, grain, [&](int64_t begin, int64_t end) {
    end = std::min(end * unit, lanes.size);
    for (int64_t first = begin * unit; first < end; first += step) {
      const int64_t count = std::min(step, end - first);
      visit(ChannelBlock{first_channel + first,
                         first_channel + first + count,
                         first * lanes.inner,
                         by_column ? lanes.inner : 1,
                         {lanes.outer, lanes.size * lanes.inner, count * lanes.inner, by_column}});
    }
  });
}

inline std::vector<double> channel_values(const std::optional<Tensor>& values, int64_t channels,
                                          double if_absent = 0) {
  if (!values) return std::vector<double>(channels, if_absent);
  const Tensor adjacent = contiguous(*values);
  std::vector<double> wide(channels);
  if (channels == 0) return wide;
  detail::convert_span(wide.data(), DType::FLOAT64, adjacent.bytes(), adjacent.dtype(), channels);
  return wide;
}

// `target` may be null.
inline void store_channel_values(const std::vector<double>& values, const Tensor* target) {
  if (target == nullptr || values.empty()) return;
  detail::convert_span(target->bytes(), target->dtype(), values.data(), DType::FLOAT64,
                       target->numel());
}

}  // namespace oarlock::cpu
