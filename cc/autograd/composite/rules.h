// What gradient rules share, besides the notation of every composite.
#pragma once

#include "cc/composite/notation.h"
#include "cc/ops/backward_api.h"
#include "cc/ops/backward_api_base.h"

namespace oarlock::composite {

// In the dtype that kernels compute in: float32 for half precision.
inline Tensor at_working_precision(const Tensor& x) {
  return x.dtype() == compute_dtype(x.dtype()) ? x : cast(x, compute_dtype(x.dtype()));
}

inline Tensor total(const Tensor& x, const IntArray& axis) {
  return sum(x, axis, DType::UNDEFINED, true);
}

// An undefined sum is zero.
inline void add_term(Tensor& sum, const Tensor& term) { sum = sum.defined() ? sum + term : term; }

}  // namespace oarlock::composite
