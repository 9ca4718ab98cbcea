// Notation for composites, forward and gradient. Every operation here is a call of the API.
#pragma once

#include "cc/core/copy.h"
#include "cc/ops/api.h"

namespace oarlock::composite {

inline Tensor operator+(const Tensor& x, const Tensor& y) { return add(x, y); }
inline Tensor operator-(const Tensor& x, const Tensor& y) { return subtract(x, y); }
inline Tensor operator*(const Tensor& x, const Tensor& y) { return multiply(x, y); }
inline Tensor operator/(const Tensor& x, const Tensor& y) { return divide(x, y); }
inline Tensor operator-(const Tensor& x) { return neg(x); }

inline Tensor operator*(const Tensor& x, double factor) { return scale(x, factor, 0, true); }
inline Tensor operator+(const Tensor& x, double term) { return scale(x, 1, term, true); }
inline Tensor operator-(double term, const Tensor& x) { return scale(x, -1, term, true); }

// A number, with the dtype and device of `like`.
inline Tensor number(const Scalar& value, const Tensor& like) {
  if (!value.known()) return full({}, value, like.dtype(), like.device());
  return scalar_tensor(value, like.dtype(), like.device());
}

inline Tensor operator<(const Tensor& x, double y) { return less_than(x, number(y, x)); }
inline Tensor operator>(const Tensor& x, double y) { return less_than(number(y, x), x); }
inline Tensor equals(const Tensor& x, double y) { return equal(x, number(y, x)); }
inline Tensor operator&(const Tensor& x, const Tensor& y) { return logical_and(x, y); }

// These choose, where a product with the mask would turn infinity into NaN.
inline Tensor only_where(const Tensor& mask, const Tensor& x) {
  return where(mask, x, number(0, x));
}
inline Tensor zero_where(const Tensor& mask, const Tensor& x) {
  return where(mask, number(0, x), x);
}

inline Tensor with_dtype_of(const Tensor& like, const Tensor& x) {
  return x.dtype() == like.dtype() ? x : cast(x, like.dtype());
}

inline Tensor with_shape(const Tensor& x, const Shape& shape) {
  return x.shape() == shape ? x : reshape(x, shape);
}

// Undoes the broadcasting of a tensor of this shape.
inline Tensor summed_to(const Tensor& x, const Shape& shape) {
  IntArray axes;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const size_t back = x.rank() - axis;
    if (back > shape.size() || shape[shape.size() - back] != x.shape()[axis]) axes.push_back(axis);
  }
  return axes.empty() ? x : with_shape(sum(x, axes, DType::UNDEFINED, true), shape);
}

}  // namespace oarlock::composite
