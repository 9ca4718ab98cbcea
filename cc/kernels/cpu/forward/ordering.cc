#include <algorithm>
#include <cmath>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/sort_keys.h"
#include "cc/kernels/cpu/common/stable_order.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"
#include "cc/kernels/cpu/simd/reduction_loops.h"

namespace oarlock::cpu {
namespace {

// The start of an order is sought in groups of so many neighbours.
constexpr int64_t kGroup = 32;

std::vector<int64_t> order_of_places(const std::vector<int64_t>& keys,
                                     const std::vector<int64_t>& places) {
  std::vector<int64_t> order = stable_order(keys.data(), std::ssize(keys));
  for (int64_t& entry : order) entry = places[entry];
  return order;
}

// The order of at least the first `wanted`. A sample suggests a key that a few more than those are
// within, and if it was wrong, all are sorted.
std::vector<int64_t> order_by_sample(const SortKeys& keys, int64_t lane, int64_t wanted) {
  constexpr int64_t kGap = 11;  // Few patterns in data repeat at a prime.
  const int64_t size = keys.lanes.size, samples = size / kGap, expected = wanted / kGap;
  std::vector<int64_t> all(size);
  keys.read(lane, 0, size, all.data());
  const int64_t rank = expected + 2 + static_cast<int64_t>(2 * std::sqrt(expected));
  if (rank >= samples / 2) return stable_order(all.data(), size);

  std::vector<int64_t> kept(size), places(size);
  for (int64_t i = 0; i < samples; ++i) kept[i] = all[i * kGap];
  std::nth_element(kept.begin(), kept.begin() + rank, kept.begin() + samples);
  const int64_t bound = kept[rank];
  int64_t count = 0;
  for (int64_t i = 0; i < size; ++i) {
    kept[count] = all[i];
    places[count] = i;
    count += all[i] <= bound;
  }
  if (count < wanted) return stable_order(all.data(), size);
  kept.resize(count);
  return order_of_places(kept, places);
}

// The key of the first in each whole group, or NaN's if the group has one.
std::vector<int64_t> best_of_groups(const SortKeys& keys, int64_t lane) {
  const auto find_loops = keys.descending ? OARLOCK_SIMD(compiled_reduction, Reduction::kMax)
                                          : OARLOCK_SIMD(compiled_reduction, Reduction::kMin);
  const auto best_of_rows = find_loops(keys.word_dtype()).each_row;
  std::vector<int64_t> best(keys.lanes.size / kGroup);
  int64_t words[SortKeys::kAtOnce];
  for (int64_t group = 0, count; group < std::ssize(best); group += count) {
    count = std::min(SortKeys::kAtOnce / kGroup, std::ssize(best) - group);
    keys.read_words(lane, group * kGroup, count * kGroup, words);
    best_of_rows(words, count, kGroup, kGroup, &best[group]);
  }
  for (int64_t& word : best) word = keys.of(word);
  return best;
}

// The best of `wanted` groups bound the keys that can be wanted, and few elements are within that.
std::vector<int64_t> start_of_order(const SortKeys& keys, int64_t lane, int64_t wanted) {
  const std::vector<int64_t> best = best_of_groups(keys, lane);
  std::vector<int64_t> kept(wanted), places;
  std::partial_sort_copy(best.begin(), best.end(), kept.begin(), kept.end());
  const int64_t bound = kept.back();
  kept.clear();
  places.reserve(wanted);
  int64_t ties = 0;
  const auto is_within = [&](int64_t key) {
    return key < bound || (key == bound && ties < wanted);
  };
  for (int64_t group = 0, first = 0; first < keys.lanes.size; ++group, first += kGroup) {
    const bool best_is_known =
        group < std::ssize(best) && (keys.descending || !keys.is_nan(best[group]));
    if (best_is_known && !is_within(best[group])) continue;
    int64_t members[kGroup];
    const int64_t count = std::min(kGroup, keys.lanes.size - first);
    keys.read(lane, first, count, members);
    for (int64_t i = 0; i < count; ++i) {
      if (!is_within(members[i])) continue;
      ties += members[i] == bound;
      kept.push_back(members[i]);
      places.push_back(first + i);
    }
  }
  return order_of_places(kept, places);
}

// NaN comes last.
template <class T>
bool precedes(T a, T b) {
  return (a < b) | ((a == a) & (b != b));
}

constexpr int64_t kSearchesAtOnce = 64;

// Binary searches that take each step together and never branch, so their loads overlap.
template <class T, bool kRight>
void search_together(const T* sequence, int64_t length, const T* values, int64_t count,
                     int64_t* places) {
  std::fill_n(places, count, 0);
  while (length > 0) {
    const int64_t step = (length + 1) / 2;
    for (int64_t i = 0; i < count; ++i) {
      const T element = sequence[places[i] + step - 1];
      const bool stays_left = kRight ? !precedes(values[i], element) : precedes(element, values[i]);
      places[i] += step & -int64_t{stays_left};
    }
    length -= step;
  }
}

}  // namespace

// `out` may be shorter than `x` along the axis, and then gets the first of the order.
void argsort(const Tensor& x, int axis, bool descending, Tensor* out) {
  if (out->numel() == 0) return;
  const Tensor input = contiguous(x);
  const SortKeys keys{input, Lanes(x.shape(), axis), descending};
  const Lanes to(out->shape(), axis);
  const bool wants_few = to.size <= keys.lanes.size / kGroup;
  parallel_for(to.count(), kSortGrain / keys.lanes.size + 1, [&](int64_t begin, int64_t end) {
    const auto store = [&, all = out->data<int64_t>()](int64_t lane, const int64_t* order) {
      int64_t* indices = all + (to.inner == 1 ? lane * to.size : to.start(lane));
      for (int64_t i = 0; i < to.size; ++i) indices[i * to.inner] = order[i];
    };
    if (keys.lanes.size <= SortKeys::kAtOnce && to.size <= kFewRanks) {
      return keys.for_each_short_lane(begin, end, [&](int64_t lane, int64_t* of_lane) {
        int64_t order[kFewRanks];
        first_in_order(of_lane, keys.lanes.size, to.size, order);
        store(lane, order);
      });
    }
    for (int64_t lane = begin; lane < end; ++lane) {
      store(lane, (wants_few ? start_of_order : order_by_sample)(keys, lane, to.size).data());
    }
  });
}

void sort(const Tensor& x, int axis, bool descending, Tensor* out, Tensor* indices) {
  argsort(x, axis, descending, indices);
  Selection::read_along_axis(x, *indices, axis, false, *out);
}

void searchsorted(const Tensor& sorted_sequence, const Tensor& values, bool right, Tensor* out) {
  if (out->numel() == 0) return;
  const DType dtype = promote_types(sorted_sequence.dtype(), values.dtype());
  const Tensor sequences = widened(to_dtype(sorted_sequence, dtype));
  const Tensor sought = widened(to_dtype(values, dtype));
  const int64_t length = sequences.size(-1);
  const int64_t per_sequence = sequences.rank() == 1 ? values.numel() : values.size(-1);
  visit_dtype<float, double, int32_t, int64_t>(sought.dtype(), [&]<class T>() {
    const auto search = right ? &search_together<T, true> : &search_together<T, false>;
    parallel_for(values.numel(), kSortGrain, [&](int64_t begin, int64_t end) {
      Window<int64_t> positions(*out);
      for (int64_t i = begin, count; i < end; i += count) {
        const int64_t sequence = i / per_sequence;
        count = std::min({kSearchesAtOnce, end - i, (sequence + 1) * per_sequence - i});
        search(sequences.data<T>() + sequence * length, length, sought.data<T>() + i, count,
               positions.write(i, count));
      }
    });
  });
}

}  // namespace oarlock::cpu
