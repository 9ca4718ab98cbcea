#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "cc/core/copy.h"
#include "cc/core/host_copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kSortGrain = 1 << 12;

// Calls visit(index, key) along a lane of `x`. The keys are integers in the order of the elements,
// with NaN last, so that one sort serves every dtype.
template <class Visit>
void for_each_key(const Tensor& x, const Lanes& lanes, int64_t lane, const Visit& visit) {
  constexpr int64_t kAtOnce = 512;
  const bool real = is_floating(x.dtype());
  int64_t keys[kAtOnce];
  for (int64_t first = 0; first < lanes.size; first += kAtOnce) {
    const int64_t count = std::min(kAtOnce, lanes.size - first);
    const std::byte* from =
        x.bytes() + (lanes.start(lane) + first * lanes.inner) * x.element_size();
    detail::copy_block(keys, {real ? DType::FLOAT64 : DType::INT64, 0}, from,
                       {x.dtype(), 0, lanes.inner}, 1, count);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t bits = keys[i];
      const bool is_nan = real && std::isnan(std::bit_cast<double>(bits));
      visit(first + i, is_nan ? INT64_MAX : real && bits < 0 ? INT64_MIN - bits : bits);
    }
  }
}

// A key and an index. The index breaks ties, which makes any sort stable.
using Entry = std::pair<int64_t, int64_t>;

// NaN comes last.
template <class T>
bool precedes(T a, T b) {
  return a < b || (a == a && b != b);
}

}  // namespace

// `out` may be shorter than `x` along the axis, and then gets the first of the order.
void argsort(const Tensor& x, int axis, bool descending, Tensor* out) {
  if (out->numel() == 0) return;
  const Tensor input = contiguous(x);
  const Lanes from(x.shape(), axis);
  const Lanes to(out->shape(), axis);
  // If few are wanted, only the best so far are kept, in a heap.
  const int64_t kept = to.size < from.size / 8 ? to.size : from.size;
  parallel_for(from.count(), kSortGrain / from.size + 1, [&](int64_t begin, int64_t end) {
    std::vector<Entry> entries(kept);
    for (int64_t lane = begin; lane < end; ++lane) {
      for_each_key(input, from, lane, [&](int64_t index, int64_t key) {
        const Entry entry{descending ? ~key : key, index};
        if (index < kept) {
          entries[index] = entry;
          return;
        }
        if (index == kept) std::make_heap(entries.begin(), entries.end());
        if (entry.first >= entries.front().first) return;
        std::pop_heap(entries.begin(), entries.end());
        entries.back() = entry;
        std::push_heap(entries.begin(), entries.end());
      });
      std::sort(entries.begin(), entries.end());
      int64_t* indices = out->data<int64_t>() + to.start(lane);
      for (int64_t i = 0; i < to.size; ++i) indices[i * to.inner] = entries[i].second;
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
  const Tensor sequences = contiguous(sorted_sequence, dtype);
  const Tensor sought = contiguous(values, dtype);
  const int64_t length = sequences.size(-1);
  const int64_t per_sequence = sequences.rank() == 1 ? values.numel() : values.size(-1);
  visit_element_type(dtype, [&]<class T>() {
    parallel_for(values.numel(), kSortGrain, [&](int64_t begin, int64_t end) {
      Window<int64_t> positions(*out);
      for (int64_t i = begin; i < end; ++i) {
        const T* first = sequences.data<T>() + i / per_sequence * length;
        const auto value = convert_element<ComputeType<T>>(sought.data<T>()[i]);
        const auto stays_left = [&](T stored) {
          const auto element = convert_element<ComputeType<T>>(stored);
          return right ? !precedes(value, element) : precedes(element, value);
        };
        *positions.write(i, 1) = std::partition_point(first, first + length, stays_left) - first;
      }
    });
  });
}

}  // namespace oarlock::cpu
