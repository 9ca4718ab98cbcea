// Turns elements into integers in the order that is wanted, with NaN above every number, so that
// one sort serves every dtype.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "cc/core/host_copy.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {

// Elements that are worth handing to another thread to put in order.
inline constexpr int64_t kSortGrain = 1 << 12;
// Up to this many of a short lane are quicker to find with first_in_order.
inline constexpr int64_t kFewRanks = 24;

struct SortKeys {
  // So many words stay in the first cache.
  static constexpr int64_t kAtOnce = 512;

  DType word_dtype() const { return is_real ? DType::FLOAT64 : DType::INT64; }

  // Reads elements of a lane as the bits of a double, or as integers.
  void read_words(int64_t lane, int64_t first, int64_t count, int64_t* words) const {
    const std::byte* from =
        x.bytes() + (lanes.start(lane) + first * lanes.inner) * x.element_size();
    detail::copy_block(words, {word_dtype(), 0}, from, {x.dtype(), 0, lanes.inner}, 1, count);
  }

  int64_t of(int64_t word) const {
    if (is_real) {
      const int64_t sign = word >> 63, size = word & INT64_MAX;
      constexpr auto kInfinite = std::bit_cast<int64_t>(double{INFINITY});
      word = size > kInfinite ? kNan : (size ^ sign) - sign;
    }
    return descending ? ~word : word;
  }

  void read(int64_t lane, int64_t first, int64_t count, int64_t* keys) const {
    read_words(lane, first, count, keys);
    if (!is_real && !descending) return;
    for (int64_t i = 0; i < count; ++i) keys[i] = of(keys[i]);
  }

  // Calls visit(lane, its keys) for some lanes of at most kAtOnce elements.
  template <class Visit>
  void for_each_short_lane(int64_t begin, int64_t end, Visit visit) const {
    const int64_t adjacent = lanes.inner == 1 ? kAtOnce / lanes.size : 1;
    int64_t keys[kAtOnce];
    for (int64_t lane = begin; lane < end; lane += adjacent) {
      const int64_t count = std::min(adjacent, end - lane);
      read(lane, 0, count * lanes.size, keys);
      for (int64_t i = 0; i < count; ++i) visit(lane + i, keys + i * lanes.size);
    }
  }

  bool is_nan(int64_t key) const { return is_real && key == of(kNan); }

  static constexpr auto kNan = std::bit_cast<int64_t>(double{NAN});

  const Tensor& x;  // Contiguous.
  Lanes lanes;
  bool descending = false;
  bool is_real = is_floating(x.dtype());
};

}  // namespace oarlock::cpu
