// Parts of axes, for composites. Any size or position may be kUnknownDim.
#pragma once

#include "cc/composite/common.h"

namespace oarlock::composite {

inline Scalar size_scalar(int64_t size) {
  return is_known(size) ? Scalar(size) : Scalar::unknown(DType::INT64);
}

// Unlike normalize_axis, it gives a 0-d tensor no axis.
inline int axis_of(const Tensor& x, int64_t axis) {
  check_rank_at_least("x", x.meta(), 1);
  return static_cast<int>(normalize_axis(axis, x.rank()));
}

// The int64 vector 0, 1, ..., size - 1, on the device of `like`.
inline Tensor positions(int64_t size, const Tensor& like) {
  return arange(0, size_scalar(size), 1, DType::INT64, like.device());
}

// The view start:end along `axis`, by Python's rules.
inline Tensor part(const Tensor& x, int64_t axis, int64_t start, int64_t end = INT64_MAX) {
  return oarlock::slice(x, {axis}, {size_scalar(start)}, {size_scalar(end)});
}

// A view in which each row, along the last axis, has what a reduction makes one result from.
inline Tensor rows_of(const Tensor& x, AxisSet axes) {
  if (x.rank() == 0) return flatten(x);
  IntArray perm;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (!has_axis(axes, axis)) perm.push_back(axis);
  }
  const auto kept = static_cast<int>(perm.size());
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (has_axis(axes, axis)) perm.push_back(axis);
  }
  return flatten(transpose(x, perm), kept, -1);
}

// An optional axis is declared as a list, which is empty by default.
inline int64_t axis_or(const IntArray& axis, int64_t fallback) {
  OARLOCK_CHECK(axis.size() <= 1, ValueError, "expected one axis, got ", axis);
  return axis.empty() ? fallback : axis[0];
}

}  // namespace oarlock::composite
