// Notation for the NPU kernels that are written by hand. Each operation queues other kernels.
#pragma once

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/npu/formula.h"
#include "cc/ops/npu_kernels.h"

namespace oarlock::npu {

// These only rearrange strides, or copy, so they serve any device.
using cpu::narrow;
using cpu::permuted;
using cpu::reshaped;
using cpu::slice_at;

Tensor empty_like(const Tensor& like);
Tensor empty_like(const Tensor& like, const Shape& shape);
Tensor empty_like(const Tensor& like, const Shape& shape, DType dtype);
Tensor filled(const Tensor& like, const Shape& shape, const Scalar& value);
// A number, with the dtype and device of `like`.
Tensor number(const Scalar& value, const Tensor& like);
// As int64. There must be at least one.
Tensor steps(int64_t first, int64_t count, int64_t step, Device device);

Tensor flat(const Tensor& x);
Tensor transposed(const Tensor& matrices);
// In the dtype in which it is computed with.
Tensor widened(const Tensor& x);
// Zeros in place of a tensor that autograd did not save, because no wanted gradient reads it.
Tensor or_zeros(const Tensor& x);

// The result has the dtype of `x`.
Tensor mapped(UnaryKernel* kernel, const Tensor& x);
Tensor mapped(BinaryKernel* kernel, const Tensor& x, const Tensor& y);
Tensor mapped(BinaryKernel* kernel, const Tensor& x, const Scalar& y);
// The result is bool.
Tensor tested(UnaryKernel* kernel, const Tensor& x);
Tensor tested(BinaryKernel* kernel, const Tensor& x, const Tensor& y);
Tensor tested(BinaryKernel* kernel, const Tensor& x, const Scalar& y);

template <class Other>
Tensor operator+(const Tensor& x, const Other& y) {
  return mapped(&add, x, y);
}
template <class Other>
Tensor operator-(const Tensor& x, const Other& y) {
  return mapped(&subtract, x, y);
}
template <class Other>
Tensor operator*(const Tensor& x, const Other& y) {
  return mapped(&multiply, x, y);
}
template <class Other>
Tensor operator/(const Tensor& x, const Other& y) {
  return mapped(&divide, x, y);
}
inline Tensor operator&(const Tensor& x, const Tensor& y) { return tested(&logical_and, x, y); }
inline Tensor operator|(const Tensor& x, const Tensor& y) { return tested(&logical_or, x, y); }

// These choose, where a product with the mask would turn infinity into NaN.
Tensor chosen(const Tensor& condition, const Tensor& x, const Tensor& y);
Tensor replaced(const Tensor& x, const Tensor& mask, const Scalar& value);
Tensor clamped(const Tensor& x, const Scalar& lowest, const Scalar& highest);

// The shape of `x` reduced over `axes`, which are kept with size 1. An empty list means all.
Shape kept_shape(const Tensor& x, const IntArray& axes);
Tensor summed(const Tensor& x, const Shape& shape);

// With NumPy's rules for vectors and batches.
void multiply_matrices(const Tensor& a, const Tensor& b, const Tensor& out);

}  // namespace oarlock::npu
