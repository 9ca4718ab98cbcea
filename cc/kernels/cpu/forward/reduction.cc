#include <algorithm>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/reduce.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// The first place in the row that holds `wanted`, which may be NaN, or else the length.
template <class T>
int64_t find_first(const T* row, int64_t length, T wanted) {
  constexpr int64_t kBlock = 32;
  if (wanted != wanted) return std::find_if(row, row + length, [](T x) { return x != x; }) - row;
  int64_t start = 0;
  for (; start + kBlock < length; start += kBlock) {
    int matches = 0;
    for (int64_t i = 0; i < kBlock; ++i) matches += row[start + i] == wanted;
    if (matches != 0) break;
  }
  return std::find(row + start, row + length, wanted) - row;
}

// Finding the value and then its place is two vectorised passes, and beats one scalar pass.
void locate(ReduceLoops (*find)(DType), const Tensor& x, const IntArray& axis, const Tensor& out) {
  if (out.numel() == 0) return;
  const int64_t length = x.numel() / out.numel();
  const DType dtype = compute_dtype(x.dtype());
  const Tensor rows =
      reshaped(contiguous(axis.empty() ? x : with_axis_last(x, axis[0])), {out.numel(), length});
  const Tensor values = Tensor::empty(out.shape(), dtype);
  reduce_with(find, rows, 0b10, values);
  visit_dtype<float, double, int32_t, int64_t>(dtype, [&]<class T>() {
    for_ranges_of_rows(x.numel(), length, [&](int64_t begin, int64_t end) {
      Window<T> elements(rows);
      Window<int64_t> places(out);
      for (int64_t start = begin; start < end; start += length) {
        const int64_t row = start / length;
        int64_t place = 0;
        for (bool found = false; !found && place < length;) {
          const int64_t count = std::min(kStretch, length - place);
          const int64_t skipped =
              find_first(elements.read(start + place, count), count, values.data<T>()[row]);
          found = skipped < count;
          place += skipped;
        }
        *places.write(row, 1) = place;
      }
    });
  });
}

// A `dtype` that is asked for applies to each element, even where the sum is then kept wider.
Tensor rounded_to(const Tensor& out, const Tensor& x) {
  return is_narrow(out.dtype()) ? to_dtype(x, out.dtype()) : x;
}

}  // namespace

void sum(const Tensor& x, const IntArray& axis, DType, bool, Tensor* out) {
  reduce<Reduction::kSum>(rounded_to(*out, x), reduced_axes(axis, x.rank()), *out);
}

void prod(const Tensor& x, const IntArray& axis, bool, DType, Tensor* out) {
  reduce<Reduction::kProd>(rounded_to(*out, x), reduced_axes(axis, x.rank()), *out);
}

void max(const Tensor& x, const IntArray& axis, bool, Tensor* out) {
  reduce<Reduction::kMax>(x, reduced_axes(axis, x.rank()), *out);
}

void min(const Tensor& x, const IntArray& axis, bool, Tensor* out) {
  reduce<Reduction::kMin>(x, reduced_axes(axis, x.rank()), *out);
}

void any(const Tensor& x, const IntArray& axis, bool keepdim, Tensor* out) {
  max(x, axis, keepdim, out);
}

void all(const Tensor& x, const IntArray& axis, bool keepdim, Tensor* out) {
  min(x, axis, keepdim, out);
}

void argmax(const Tensor& x, const IntArray& axis, bool, DType, Tensor* out) {
  locate(OARLOCK_SIMD(compiled_reduction, Reduction::kMax), x, axis, *out);
}

void argmin(const Tensor& x, const IntArray& axis, bool, DType, Tensor* out) {
  locate(OARLOCK_SIMD(compiled_reduction, Reduction::kMin), x, axis, *out);
}

void mean(const Tensor& x, const IntArray& axis, bool, Tensor* out) {
  const AxisSet axes = reduced_axes(axis, x.rank());
  const Tensor total = Tensor::empty(out->shape(), compute_dtype(out->dtype()));
  reduce<Reduction::kSum>(x, axes, total);
  map<Loop::divide>({total, reduced_count(x.shape(), axes)}, *out);
}

void var(const Tensor& x, const IntArray& axis, bool unbiased, bool, Tensor* out) {
  const AxisSet axes = reduced_axes(axis, x.rank());
  // Rounding wide integers to float32 could remove the differences between them.
  const bool wide_integers = is_integer(x.dtype()) && !is_narrow(x.dtype());
  const DType dtype = wide_integers ? DType::FLOAT64 : compute_dtype(out->dtype());
  const Tensor mean = mean_of(x, axes, dtype);
  const auto squares = [&](const Boxes& box) {
    const Tensor values = to_dtype(box.part(x), dtype);
    return mapped<Loop::squared_difference>({values, box.part(mean)}, values);
  };
  const Tensor total =
      reshaped(reduced_terms<Reduction::kSum>(x, axes, dtype, squares), out->shape());
  map<Loop::divide>({total, std::max<int64_t>(reduced_count(x.shape(), axes) - unbiased, 0)}, *out);
}

void logsumexp(const Tensor& x, const IntArray& axis, bool, Tensor* out) {
  const Tensor kept = logsumexp_of(x, reduced_axes(axis, x.rank()), compute_dtype(out->dtype()));
  copy_into(*out, reshaped(kept, out->shape()));
}

}  // namespace oarlock::cpu
