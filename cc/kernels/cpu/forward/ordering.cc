#include <algorithm>
#include <bit>
#include <utility>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kSortGrain = 1 << 12;

// Integers in the order of the elements, with NaN last, so that one sort serves every dtype.
Tensor order_keys(const Tensor& x) {
  if (!is_floating(x.dtype())) return contiguous(x, DType::INT64);
  const Tensor reals = contiguous(x, DType::FLOAT64);
  const Tensor result = Tensor::empty(x.shape(), DType::INT64);
  const double* values = reals.data<double>();
  int64_t* keys = result.data<int64_t>();
  for (int64_t i = 0, count = x.numel(); i < count; ++i) {
    const auto bits = std::bit_cast<int64_t>(values[i]);
    keys[i] = values[i] != values[i] ? INT64_MAX : bits < 0 ? INT64_MIN - bits : bits;
  }
  return result;
}

}  // namespace

// `out` may be shorter than `x` along the axis, and then gets the first of the order.
void argsort(const Tensor& x, int axis, bool descending, Tensor* out) {
  if (out->numel() == 0) return;
  const Tensor all_keys = order_keys(x);
  const Lanes from(x.shape(), axis);
  const Lanes to(out->shape(), axis);
  parallel_for(from.count(), kSortGrain / from.size + 1, [&](int64_t begin, int64_t end) {
    // The index breaks ties, which makes any sort stable.
    std::vector<std::pair<int64_t, int64_t>> entries(from.size);
    for (int64_t lane = begin; lane < end; ++lane) {
      const int64_t* keys = all_keys.data<int64_t>() + from.start(lane);
      for (int64_t i = 0; i < from.size; ++i) {
        entries[i] = {descending ? ~keys[i * from.inner] : keys[i * from.inner], i};
      }
      if (to.size < from.size / 8) {
        std::partial_sort(entries.begin(), entries.begin() + to.size, entries.end());
      } else {
        std::sort(entries.begin(), entries.end());
      }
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
  const Tensor sequences = order_keys(to_dtype(sorted_sequence, dtype));
  const Tensor sought = order_keys(to_dtype(values, dtype));
  const int64_t length = sequences.size(-1);
  const int64_t per_sequence = sequences.rank() == 1 ? values.numel() : values.size(-1);
  const Tensor found = Tensor::empty(out->shape(), DType::INT64);
  parallel_for(values.numel(), kSortGrain, [&](int64_t begin, int64_t end) {
    const int64_t* keys = sought.data<int64_t>();
    int64_t* positions = found.data<int64_t>();
    for (int64_t i = begin; i < end; ++i) {
      const int64_t* first = sequences.data<int64_t>() + i / per_sequence * length;
      positions[i] = (right ? std::upper_bound(first, first + length, keys[i])
                            : std::lower_bound(first, first + length, keys[i])) -
                     first;
    }
  });
  copy_into(*out, found);
}

}  // namespace oarlock::cpu
