// What forward composites share. They also run on placeholders while a function is traced, so a
// size may be kUnknownDim and a Scalar may be unknown.
#pragma once

#include "cc/composite/notation.h"
#include "cc/core/composite_call.h"
#include "cc/infer_meta/common.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock::composite {

// It chooses, where a product with the mask would turn infinity into NaN.
inline Tensor replaced(const Tensor& x, const Tensor& mask, const Scalar& value) {
  return masked_fill(x, mask, number(value, x));
}

// Tracing needs only the result's shape and dtype, so any valid `guess` can stand in there.
inline double value_or(const Scalar& value, double guess) {
  return value.known() ? value.to<double>() : guess;
}

// An optional number is declared as a list, which is empty by default.
inline Scalar given_or(const char* name, const std::vector<Scalar>& given, const Scalar& fallback) {
  OARLOCK_CHECK(given.size() <= 1, TypeError, "'", name, "' must be one number, got ",
                given.size());
  return given.empty() ? fallback : given[0];
}

// Whether a loop of the CPU's can read it. That serves results which have no gradient.
inline bool is_on_host(const Tensor& x) {
  return x.device().is_cpu() && !x.is_placeholder() && !x.is_sparse() && !ShapeOnlyGuard::active();
}

// Whether such a loop may also compute from it what would otherwise have a gradient.
inline bool is_constant_on_host(const Tensor& x) {
  return is_on_host(x) && !(detail::calls_are_recorded && x.autograd_state());
}

inline Tensor with_dtype(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : cast(x, dtype);
}

// `x` in the dtype in which a formula with a result of `dtype` is worked out. The steps between
// could overflow a 16-bit float, and would each round.
inline Tensor widened(const Tensor& x, DType dtype) {
  return with_dtype(x, is_floating(dtype) ? compute_dtype(dtype) : dtype);
}

}  // namespace oarlock::composite
