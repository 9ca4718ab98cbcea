#include "cc/kernels/cpu/common/ranking.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/sort_keys.h"
#include "cc/kernels/cpu/common/stable_order.h"

namespace oarlock::cpu {
namespace {

constexpr int kMostDigitBits = 11;
// A table for more groups would leave the cache.
constexpr int64_t kMostGroups = 1 << 16;

// Each round keeps, in `room`, the keys that share their leading digit with the one of that rank.
int64_t place_of_rank(const int64_t* keys, int64_t count, int64_t rank, int64_t* room) {
  const int64_t* left = keys;
  for (int64_t tallies[1 << kMostDigitBits];; left = room) {
    int64_t lowest = left[0], highest = left[0];
    for (int64_t i = 0; i < count; ++i) {
      lowest = std::min(lowest, left[i]);
      highest = std::max(highest, left[i]);
    }
    if (lowest == highest) break;
    const int bits = std::min<int>(kMostDigitBits, std::bit_width<uint64_t>(count));
    const uint64_t origin = lowest;
    const int shift = std::max<int>(std::bit_width(highest - origin), bits) - bits;
    const auto digit = [=](int64_t key) { return (key - origin) >> shift; };
    std::fill_n(tallies, 1 << bits, 0);
    for (int64_t i = 0; i < count; ++i) ++tallies[digit(left[i])];
    uint64_t chosen = 0;
    for (; rank >= tallies[chosen]; ++chosen) rank -= tallies[chosen];
    count = tallies[chosen];
    for (int64_t kept = 0; kept < count; ++left) {
      const int64_t key = room[kept] = *left;
      kept += digit(key) == chosen;
    }
  }
  int64_t place = 0;
  while (keys[place] != *left || rank-- > 0) ++place;
  return place;
}

}  // namespace

Tensor places_of_ranks(const Tensor& rows, const Tensor& ranks) {
  const Tensor values = contiguous(rows.alias()), places = copy_of(ranks);
  const SortKeys keys{values, Lanes(rows.shape(), -1)};
  const int64_t size = keys.lanes.size, in_row = ranks.size(-1);
  if (size <= kFewRanks) {
    parallel_for(keys.lanes.count(), kSortGrain / size, [&](int64_t begin, int64_t end) {
      int64_t* place = places.data<int64_t>() + begin * in_row;
      keys.for_each_short_lane(begin, end, [&](int64_t, int64_t* row) {
        int64_t order[kFewRanks];
        first_in_order(row, size, *std::max_element(place, place + in_row) + 1, order);
        for (int64_t i = 0; i < in_row; ++i, ++place) *place = order[*place];
      });
    });
    return places;
  }
  parallel_for(places.numel(), kSortGrain / size + 1, [&](int64_t begin, int64_t end) {
    const Tensor memory = Tensor::empty({2, size}, DType::INT64);
    int64_t *row = memory.data<int64_t>(), *place = places.data<int64_t>();
    for (int64_t i = begin; i < end; ++i) {
      if (i == begin || i % in_row == 0) keys.read(i / in_row, 0, size, row);
      place[i] = place_of_rank(row, size, place[i], row + size);
    }
  });
  return places;
}

std::optional<Groups> few_groups(const Tensor& x) {
  const Tensor values = contiguous(x.alias());
  const int64_t count = x.numel(), most = std::min(count / 4, kMostGroups);
  if (most == 0) return std::nullopt;
  const SortKeys keys{values, Lanes({count}, 0)};
  const Tensor groups = Tensor::empty({count}, DType::INT64);
  int64_t* group = groups.data<int64_t>();

  // A hash table of groups, numbered as they are met.
  constexpr int32_t kFree = -1;
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const int bits = std::bit_width<uint64_t>(most - 1) + 2;
  std::vector<int32_t> slots(size_t{1} << bits, kFree);
  std::vector<int64_t> distinct, firsts;
  int64_t collisions = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (i % SortKeys::kAtOnce == 0) {
      keys.read(0, i, std::min(SortKeys::kAtOnce, count - i), group + i);
    }
    const int64_t key = group[i];
    uint64_t slot = (key ^ (key >> 32)) * kGoldenRatio >> (64 - bits);
    for (; slots[slot] != kFree && distinct[slots[slot]] != key; ++collisions) {
      if (collisions > count) return std::nullopt;
      slot = (slot + 1) & (slots.size() - 1);
    }
    if (slots[slot] == kFree) {
      if (std::ssize(distinct) == most || keys.is_nan(key)) return std::nullopt;
      slots[slot] = static_cast<int32_t>(distinct.size());
      distinct.push_back(key);
      firsts.push_back(i);
    }
    group[i] = slots[slot];
  }

  const Tensor first = Tensor::empty({std::ssize(firsts)}, DType::INT64);
  std::vector<int64_t> ranks(firsts.size());
  for (int64_t rank = 0; const int64_t met : stable_order(distinct.data(), first.numel())) {
    first.data<int64_t>()[rank] = firsts[met];
    ranks[met] = rank++;
  }
  parallel_for(count, kMoveGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) group[i] = ranks[group[i]];
  });
  return Groups{first, groups};
}

}  // namespace oarlock::cpu
