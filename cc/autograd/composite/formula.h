// Notation for composite rules: every operation here is a recorded op.
#pragma once

#include "cc/core/copy.h"
#include "cc/ops/dygraph_grad_functions.h"

namespace oarlock::composite {

inline Tensor operator+(const Tensor& x, const Tensor& y) { return add_ad_func(x, y); }
inline Tensor operator-(const Tensor& x, const Tensor& y) { return subtract_ad_func(x, y); }
inline Tensor operator*(const Tensor& x, const Tensor& y) { return multiply_ad_func(x, y); }
inline Tensor operator/(const Tensor& x, const Tensor& y) { return divide_ad_func(x, y); }
inline Tensor operator-(const Tensor& x) { return neg_ad_func(x); }

inline Tensor operator*(const Tensor& x, double factor) {
  return scale_ad_func(x, factor, 0, true);
}
inline Tensor operator+(const Tensor& x, double term) { return scale_ad_func(x, 1, term, true); }
inline Tensor operator-(double term, const Tensor& x) { return scale_ad_func(x, -1, term, true); }

// A number, with the dtype and device of `like`.
inline Tensor number(const Scalar& value, const Tensor& like) {
  return scalar_tensor(value, like.dtype(), like.device());
}

inline Tensor operator<(const Tensor& x, double y) { return less_than_ad_func(x, number(y, x)); }
inline Tensor operator>(const Tensor& x, double y) { return less_than_ad_func(number(y, x), x); }
inline Tensor equals(const Tensor& x, double y) { return equal_ad_func(x, number(y, x)); }
inline Tensor operator&(const Tensor& x, const Tensor& y) { return logical_and_ad_func(x, y); }

// These choose, where a product with the mask would turn infinity into NaN.
inline Tensor only_where(const Tensor& mask, const Tensor& x) {
  return where_ad_func(mask, x, number(0, x));
}
inline Tensor zero_where(const Tensor& mask, const Tensor& x) {
  return where_ad_func(mask, number(0, x), x);
}

inline Tensor with_dtype_of(const Tensor& like, const Tensor& x) {
  return x.dtype() == like.dtype() ? x : cast_ad_func(x, like.dtype());
}

inline Tensor with_shape(const Tensor& x, const Shape& shape) {
  return x.shape() == shape ? x : reshape_ad_func(x, shape);
}

// Undoes the broadcasting of a tensor of this shape.
inline Tensor summed_to(const Tensor& x, const Shape& shape) {
  IntArray axes;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const size_t back = x.rank() - axis;
    if (back > shape.size() || shape[shape.size() - back] != x.shape()[axis]) axes.push_back(axis);
  }
  return axes.empty() ? x : with_shape(sum_ad_func(x, axes, DType::UNDEFINED, true), shape);
}

}  // namespace oarlock::composite
