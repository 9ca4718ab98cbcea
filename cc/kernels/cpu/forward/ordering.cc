#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/host_copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/stable_order.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kSortGrain = 1 << 12;

constexpr int64_t kAtOnce = 512;

// Turns elements into integers in the order that is wanted, with NaN above every number, so that
// one sort serves every dtype.
struct Keys {
  // Reads elements of a lane as the bits of a double, or as integers.
  void read(int64_t lane, int64_t first, int64_t count, int64_t* words) const {
    const std::byte* from =
        x.bytes() + (lanes.start(lane) + first * lanes.inner) * x.element_size();
    detail::copy_block(words, {is_real ? DType::FLOAT64 : DType::INT64, 0}, from,
                       {x.dtype(), 0, lanes.inner}, 1, count);
  }

  int64_t of(int64_t word) const {
    if (is_real) {
      const int64_t sign = word >> 63, size = word & INT64_MAX;
      constexpr auto kInfinite = std::bit_cast<int64_t>(double{INFINITY});
      word = size > kInfinite ? std::bit_cast<int64_t>(double{NAN}) : (size ^ sign) - sign;
    }
    return descending ? ~word : word;
  }

  const Tensor& x;
  Lanes lanes;
  bool descending;
  bool is_real = is_floating(x.dtype());
};

std::vector<int64_t> whole_order(const Keys& keys, int64_t lane) {
  std::vector<int64_t> words(keys.lanes.size);
  keys.read(lane, 0, keys.lanes.size, words.data());
  for (int64_t& word : words) word = keys.of(word);
  return stable_order(words.data(), keys.lanes.size);
}

// Keeps only the best so far, in a heap.
std::vector<int64_t> start_of_order(const Keys& keys, int64_t lane, int64_t wanted) {
  struct Entry {
    int64_t key;
    int64_t index;  // It breaks ties.
    int64_t word;
    auto operator<=>(const Entry&) const = default;
  };
  std::vector<Entry> best;
  best.reserve(wanted + 1);
  // Most real elements are ruled out by one comparison with the worst that is kept.
  const double direction = keys.descending ? -1 : 1;
  double limit = NAN;
  int64_t words[kAtOnce];
  for (int64_t first = 0; first < keys.lanes.size; first += kAtOnce) {
    const int64_t count = std::min(kAtOnce, keys.lanes.size - first);
    keys.read(lane, first, count, words);
    for (int64_t i = 0; i < count; ++i) {
      if (keys.is_real && std::bit_cast<double>(words[i]) * direction >= limit) continue;
      const Entry entry{keys.of(words[i]), first + i, words[i]};
      if (std::ssize(best) == wanted) {
        if (entry.key >= best.front().key) continue;
        std::pop_heap(best.begin(), best.end());
        best.pop_back();
      }
      best.push_back(entry);
      std::push_heap(best.begin(), best.end());
      if (std::ssize(best) == wanted) limit = std::bit_cast<double>(best.front().word) * direction;
    }
  }
  std::sort_heap(best.begin(), best.end());
  std::vector<int64_t> order;
  for (const Entry& entry : best) order.push_back(entry.index);
  return order;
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
  const Keys keys{input, Lanes(x.shape(), axis), descending};
  const Lanes to(out->shape(), axis);
  const bool wants_few = to.size < keys.lanes.size / 40;
  parallel_for(to.count(), kSortGrain / keys.lanes.size + 1, [&](int64_t begin, int64_t end) {
    for (int64_t lane = begin; lane < end; ++lane) {
      const auto order = wants_few ? start_of_order(keys, lane, to.size) : whole_order(keys, lane);
      int64_t* indices = out->data<int64_t>() + to.start(lane);
      for (int64_t i = 0; i < to.size; ++i) indices[i * to.inner] = order[i];
    }
  });
}

void sort(const Tensor& x, int axis, bool descending, Tensor* out, Tensor* indices) {
  argsort(x, axis, descending, indices);
  Selection::along_axis(x, *indices, axis, false).read(*out);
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
