#include "cc/kernels/npu/forward/arithmetic.h"

#include <utility>

#include "cc/core/host_values.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock::npu {

Tensor empty_like(const Tensor& like) { return empty_like(like, like.shape()); }

Tensor empty_like(const Tensor& like, const Shape& shape) {
  return empty_like(like, shape, like.dtype());
}

Tensor empty_like(const Tensor& like, const Shape& shape, DType dtype) {
  return Tensor::empty(shape, dtype, like.device());
}

Tensor filled(const Tensor& like, const Shape& shape, const Scalar& value) {
  Tensor result = empty_like(like, shape);
  fill_with(result, value);
  return result;
}

Tensor number(const Scalar& value, const Tensor& like) {
  return number_tensor(value, like.dtype(), like.device());
}

Tensor steps(int64_t first, int64_t count, int64_t step, Device device) {
  Tensor result = Tensor::empty({count}, DType::INT64, device);
  run(aclnn::kArange, first, first + count * step, step, result);
  return result;
}

Tensor flat(const Tensor& x) { return reshaped(x, {x.numel()}); }

Tensor transposed(const Tensor& matrices) {
  const size_t rank = matrices.rank();
  if (rank < 2) return matrices;
  Shape shape = matrices.shape();
  Shape strides = matrices.strides();
  std::swap(shape[rank - 2], shape[rank - 1]);
  std::swap(strides[rank - 2], strides[rank - 1]);
  return matrices.as_strided(shape, strides, matrices.offset());
}

Tensor widened(const Tensor& x) { return converted(x, compute_dtype(x.dtype())); }

Tensor or_zeros(const Tensor& x) { return x.is_placeholder() ? filled(x, x.shape(), 0) : x; }

Tensor mapped(UnaryKernel* kernel, const Tensor& x) {
  Tensor result = empty_like(x);
  kernel(x, &result);
  return result;
}

Tensor mapped(BinaryKernel* kernel, const Tensor& x, const Tensor& y) {
  Tensor result = empty_like(x, broadcast_shapes(x.shape(), y.shape()));
  kernel(x, y, &result);
  return result;
}

Tensor mapped(BinaryKernel* kernel, const Tensor& x, const Scalar& y) {
  return mapped(kernel, x, number_tensor(y, compute_dtype(x.dtype()), x.device()));
}

Tensor tested(UnaryKernel* kernel, const Tensor& x) {
  Tensor result = empty_like(x, x.shape(), DType::BOOL);
  kernel(x, &result);
  return result;
}

Tensor tested(BinaryKernel* kernel, const Tensor& x, const Tensor& y) {
  Tensor result = empty_like(x, broadcast_shapes(x.shape(), y.shape()), DType::BOOL);
  kernel(x, y, &result);
  return result;
}

Tensor tested(BinaryKernel* kernel, const Tensor& x, const Scalar& y) {
  return tested(kernel, x, number(y, x));
}

Tensor chosen(const Tensor& condition, const Tensor& x, const Tensor& y) {
  Tensor result =
      empty_like(x, broadcast_shapes(condition.shape(), broadcast_shapes(x.shape(), y.shape())));
  where(condition, x, y, &result);
  return result;
}

Tensor replaced(const Tensor& x, const Tensor& mask, const Scalar& value) {
  return chosen(mask, number(value, x), x);
}

Tensor clamped(const Tensor& x, const Scalar& lowest, const Scalar& highest) {
  Tensor result = empty_like(x);
  if (x.numel() > 0) clip(x, lowest, highest, &result);
  return result;
}

Shape kept_shape(const Tensor& x, const IntArray& axes) {
  return reduced_shape(x.shape(), reduced_axes(axes, x.rank()), true);
}

Tensor summed(const Tensor& x, const Shape& shape) {
  Tensor result = empty_like(x, shape);
  sum_to(x, result);
  return result;
}

void multiply_matrices(const Tensor& a, const Tensor& b, const Tensor& out) {
  constexpr size_t kMostAxes = 6;
  if (a.numel() == 0 || b.numel() == 0) return fill_with(out, 0);
  OARLOCK_CHECK(a.rank() <= kMostAxes && b.rank() <= kMostAxes, Declined,
                "a product takes at most ", kMostAxes, " axes");
  const bool plain = a.rank() == 2 && b.rank() == 2;
  const bool batched = a.rank() == 3 && b.rank() == 3 && a.size(0) == b.size(0);
  const auto& op = plain ? aclnn::kMm : batched ? aclnn::kBatchMatMul : aclnn::kMatmul;
  run(op, a, b, out, cube_math_type(out.dtype()));
}

}  // namespace oarlock::npu
