#include <algorithm>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::cpu {
namespace {

// The first place in the row that holds `wanted`, which may be NaN.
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
  const DType dtype = arithmetic_type(x.dtype());
  const Tensor rows = reshaped(contiguous(axis.empty() ? x : with_axis_last(x, axis[0]), dtype),
                               {out.numel(), length});
  const Tensor values = Tensor::empty(out.shape(), dtype);
  reduce_with(find, rows, 0b10, values);
  const Tensor places =
      out.dtype() == DType::INT64 ? out : Tensor::empty(out.shape(), DType::INT64);
  visit_dtype<float, double, int32_t, int64_t>(dtype, [&]<class T>() {
    for_each_row(x.numel(), length, [&](int64_t start) {
      const int64_t row = start / length;
      places.data<int64_t>()[row] =
          find_first(rows.data<T>() + start, length, values.data<T>()[row]);
    });
  });
  if (!places.is_same(out)) copy_into(out, places);
}

}  // namespace

void sum(const Tensor& x, const IntArray& axis, DType, bool, Tensor* out) {
  reduce<Reduction::kSum>(x, reduced_axes(axis, x.rank()), *out);
}

void prod(const Tensor& x, const IntArray& axis, bool, DType, Tensor* out) {
  reduce<Reduction::kProd>(x, reduced_axes(axis, x.rank()), *out);
}

void max(const Tensor& x, const IntArray& axis, bool, Tensor* out) {
  reduce<Reduction::kMax>(x, reduced_axes(axis, x.rank()), *out);
}

void min(const Tensor& x, const IntArray& axis, bool, Tensor* out) {
  reduce<Reduction::kMin>(x, reduced_axes(axis, x.rank()), *out);
}

void any(const Tensor& x, const IntArray& axis, bool keepdim, Tensor* out) {
  max(truth_of(x), axis, keepdim, out);
}

void all(const Tensor& x, const IntArray& axis, bool keepdim, Tensor* out) {
  min(truth_of(x), axis, keepdim, out);
}

void argmax(const Tensor& x, const IntArray& axis, bool, DType, Tensor* out) {
  locate(OARLOCK_SIMD(compiled_reduction, Reduction::kMax), x, axis, *out);
}

void argmin(const Tensor& x, const IntArray& axis, bool, DType, Tensor* out) {
  locate(OARLOCK_SIMD(compiled_reduction, Reduction::kMin), x, axis, *out);
}

void mean(const Tensor& x, const IntArray& axis, bool, Tensor* out) {
  const AxisSet axes = reduced_axes(axis, x.rank());
  const Tensor total = Tensor::empty(out->shape(), arithmetic_type(out->dtype()));
  reduce<Reduction::kSum>(x, axes, total);
  map<Loop::divide>({total, reduced_count(x.shape(), axes)}, *out);
}

void var(const Tensor& x, const IntArray& axis, bool unbiased, bool, Tensor* out) {
  const AxisSet axes = reduced_axes(axis, x.rank());
  const Tensor values = to_dtype(x, arithmetic_type(out->dtype()));
  const Tensor squares =
      mapped<Loop::squared_difference>({values, mean_of(values, axes, values.dtype())}, values);
  const Tensor total =
      reshaped(reduced<Reduction::kSum>(squares, axes, values.dtype()), out->shape());
  map<Loop::divide>({total, std::max<int64_t>(reduced_count(x.shape(), axes) - unbiased, 0)}, *out);
}

void logsumexp(const Tensor& x, const IntArray& axis, bool, Tensor* out) {
  const AxisSet axes = reduced_axes(axis, x.rank());
  const Tensor values = to_dtype(x, arithmetic_type(out->dtype()));
  const Tensor peak = reduced<Reduction::kMax>(values, axes, values.dtype());
  const Tensor terms = mapped<Loop::shifted_exp>({values, peak}, values, Grain::kCostly);
  const Tensor total = reduced<Reduction::kSum>(terms, axes, values.dtype());
  map<Loop::shifted_log>({total, peak}, reshaped(*out, total.shape()), Grain::kCostly);
}

}  // namespace oarlock::cpu
