// Reductions, running sums and sorting.

#include <cmath>

#include "cc/infer_meta/numeric.h"
#include "cc/kernels/npu/forward/arithmetic.h"

namespace oarlock::npu {
namespace {

constexpr DTypeSet kOrdered = kFloats | kWideIntegers;

// `compute(input, axes, result)` reduces over a list that is not empty, and keeps those axes.
template <class Compute>
void reduce(const Tensor& x, const IntArray& axes, DTypeSet allowed, const Tensor& out,
            const Compute& compute) {
  const Tensor result = reshaped(out, kept_shape(x, axes));
  if (x.numel() == out.numel()) return copy_into(result, x);
  IntArray reduced;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (result.shape()[axis] != x.shape()[axis]) reduced.push_back(axis);
  }
  Work work(out.dtype(), allowed, {{"x", x}});
  compute(work.input(x), reduced, work.output(&result));
  work.finish();
}

void reduce_with(const aclnn::Operator<Tensor, IntArray, bool, Tensor>& op, const Tensor& x,
                 const IntArray& axes, DTypeSet allowed, const Tensor& out) {
  reduce(x, axes, allowed, out, [&](const Tensor& input, const IntArray& each, const Tensor& to) {
    run(op, input, each, true, to);
  });
}

void find_extremum(const aclnn::Operator<Tensor, int64_t, bool, Tensor>& op, const Tensor& x,
                   const IntArray& axis, const Tensor& out) {
  const cpu::Lanes lanes(x.shape(), axis);
  const Tensor input = reshaped(x, {lanes.outer, lanes.size, lanes.inner});
  const Tensor places = reshaped(out, {lanes.outer, lanes.inner});
  Work work(DType::INT64, kWideIntegers);
  run(op, Work(x.dtype(), kOrdered).input(input), 1, false, work.output(&places));
  work.finish();
}

}  // namespace

void sum(const Tensor& x, const IntArray& axes, DType dtype, bool, Tensor* out) {
  const Tensor terms = dtype == DType::UNDEFINED ? x : converted(x, dtype);
  sum_to(terms, reshaped(*out, kept_shape(x, axes)));
}

void mean(const Tensor& x, const IntArray& axes, bool, Tensor* out) {
  if (x.numel() == 0) return fill_with(*out, NAN);
  reduce(x, axes, kFloats, *out, [](const Tensor& input, const IntArray& each, const Tensor& to) {
    run(aclnn::kMean, input, each, true, to.dtype(), to);
  });
}

// It multiplies one half of each group by the other until one element is left.
void prod(const Tensor& x, const IntArray& axes, bool, DType, Tensor* out) {
  if (x.numel() == 0) return fill_with(*out, 1);
  const Shape kept = kept_shape(x, axes);
  Tensor product = widened(converted(x, out->dtype()));
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    while (product.shape()[axis] > kept[axis]) {
      const int64_t size = product.shape()[axis];
      const int64_t half = size / 2;
      const Tensor pairs = narrow(product, axis, 0, half) * narrow(product, axis, half, half);
      if (size % 2 == 1) {
        const Tensor first = narrow(pairs, axis, 0, 1);
        copy_into(first, first * narrow(product, axis, size - 1, 1));
      }
      product = pairs;
    }
  }
  copy_into(reshaped(*out, kept), product);
}

void max(const Tensor& x, const IntArray& axes, bool, Tensor* out) {
  reduce_with(aclnn::kAmax, x, axes, kOrdered, *out);
}

void min(const Tensor& x, const IntArray& axes, bool, Tensor* out) {
  reduce_with(aclnn::kAmin, x, axes, kOrdered, *out);
}

void all(const Tensor& x, const IntArray& axes, bool, Tensor* out) {
  if (x.numel() == 0) return fill_with(*out, true);
  reduce_with(aclnn::kAll, x, axes, {DType::BOOL}, *out);
}

void any(const Tensor& x, const IntArray& axes, bool, Tensor* out) {
  if (x.numel() == 0) return fill_with(*out, false);
  reduce_with(aclnn::kAny, x, axes, {DType::BOOL}, *out);
}

void argmax(const Tensor& x, const IntArray& axis, bool, DType, Tensor* out) {
  find_extremum(aclnn::kArgMax, x, axis, *out);
}

void argmin(const Tensor& x, const IntArray& axis, bool, DType, Tensor* out) {
  find_extremum(aclnn::kArgMin, x, axis, *out);
}

void logsumexp(const Tensor& x, const IntArray& axes, bool, Tensor* out) {
  if (x.numel() == 0) return fill_with(*out, -INFINITY);
  const Tensor input = converted(x, DType::FLOAT32);
  Tensor largest = empty_like(input, kept_shape(x, axes));
  max(input, axes, true, &largest);
  const Tensor shift = chosen(tested(&isfinite, largest), largest, number(0, largest));
  Tensor result = reshaped(*out, shift.shape());
  add(mapped(&log, summed(mapped(&exp, input - shift), shift.shape())), shift, &result);
}

void var(const Tensor& x, const IntArray& axes, bool unbiased, bool, Tensor* out) {
  if (x.numel() == 0) return fill_with(*out, NAN);
  const Tensor input = converted(x, DType::FLOAT32);
  Tensor centre = empty_like(input, kept_shape(x, axes));
  mean(input, axes, true, &centre);
  const Tensor squares = summed(mapped(&square, input - centre), centre.shape());
  Tensor result = reshaped(*out, centre.shape());
  divide(squares, number(x.numel() / out->numel() - unbiased, squares), &result);
}

void cumsum(const Tensor& x, const IntArray& axis, Tensor* out) {
  const cpu::Lanes lanes(x.shape(), axis);
  const Tensor sums = reshaped(*out, {lanes.outer, lanes.size, lanes.inner});
  // A running sum in a half would round at every step.
  Work work(out->dtype(), DTypeSet(DType::FLOAT32) | kWideIntegers);
  const Tensor terms = reshaped(converted(x, out->dtype()), sums.shape());
  run(aclnn::kCumsumV2, work.input(terms), 1, false, false, work.output(&sums));
  work.finish();
}

// `out` may be shorter than `x` along the axis, and then gets the first of the order.
void sort(const Tensor& x, int axis, bool descending, Tensor* out, Tensor* indices) {
  const int64_t along = normalize_axis(axis, x.rank());
  // aclnn refuses to sort a single bfloat16.
  if (x.rank() == 0 || x.shape()[along] == 1) {
    copy_into(*out, x);
    return fill_with(*indices, 0);
  }
  Work work(x.dtype(), kOrdered);
  const int64_t count = out->shape()[along];
  if (count == x.shape()[along]) {
    run(aclnn::kSort, work.input(x), true, along, descending, work.output(out), *indices);
  } else {
    run(aclnn::kTopk, work.input(x), count, along, descending, true, work.output(out), *indices);
  }
  work.finish();
}

void argsort(const Tensor& x, int axis, bool descending, Tensor* out) {
  Tensor values = empty_like(x);
  sort(x, axis, descending, &values, out);
}

}  // namespace oarlock::npu
