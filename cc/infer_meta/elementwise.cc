// Arithmetic, comparison, logic, elementary functions and activations.
#include <cmath>

#include "cc/infer_meta/common.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock {
namespace {

int kind_of(DType dtype) { return is_floating(dtype) ? 2 : is_integer(dtype) ? 1 : 0; }

void set_broadcast(const TensorMeta& x, const TensorMeta& y, DType dtype, TensorMeta* out) {
  out->dtype = dtype;
  if (y.rank() == 0 || x.shape == y.shape) {
    out->shape = x.shape;
  } else {
    out->shape = broadcast_shapes(x.shape, y.shape);
  }
}

void check_not_bool(DType dtype) {
  OARLOCK_CHECK(dtype != DType::BOOL, TypeError,
                "expected numbers, got bool; cast it first, or use a logical op");
}

void check_not_floating(DType dtype) {
  OARLOCK_CHECK(!is_floating(dtype), TypeError, "expected integers or booleans, got ", dtype);
}

// Two numbers together are still a number.
TensorMeta pair_of(const TensorMeta& x, const TensorMeta& y) {
  TensorMeta pair{.is_number = x.is_number && y.is_number};
  set_broadcast(x, y, result_type(x, y), &pair);
  return pair;
}

}  // namespace

DType result_type(const TensorMeta& x, const TensorMeta& y) {
  if (x.dtype == y.dtype) return x.dtype;
  if (kind_of(x.dtype) == kind_of(y.dtype)) {
    if (x.is_number != y.is_number) return x.is_number ? y.dtype : x.dtype;
    if ((x.rank() == 0) != (y.rank() == 0)) return x.rank() == 0 ? y.dtype : x.dtype;
  }
  return promote_types(x.dtype, y.dtype);
}

DType comparison_type(const TensorMeta& x, const TensorMeta& y) {
  const DType dtype = result_type(x, y);
  return is_floating(dtype) ? dtype : promote_types(x.dtype, y.dtype);
}

void ArithmeticInferMeta(const TensorMeta& x, const TensorMeta& y, TensorMeta* out) {
  set_broadcast(x, y, result_type(x, y), out);
}

void NumericInferMeta(const TensorMeta& x, const TensorMeta& y, TensorMeta* out) {
  ArithmeticInferMeta(x, y, out);
  check_not_bool(out->dtype);
}

void FloatBinaryInferMeta(const TensorMeta& x, const TensorMeta& y, TensorMeta* out) {
  set_broadcast(x, y, floating_type(result_type(x, y)), out);
}

void FloatTernaryInferMeta(const TensorMeta& x, const TensorMeta& y, const TensorMeta& z,
                           TensorMeta* out) {
  FloatBinaryInferMeta(pair_of(x, y), z, out);
}

void NumericTernaryInferMeta(const TensorMeta& x, const TensorMeta& y, const TensorMeta& z,
                             TensorMeta* out) {
  NumericInferMeta(pair_of(x, y), z, out);
}

void BitwiseInferMeta(const TensorMeta& x, const TensorMeta& y, TensorMeta* out) {
  ArithmeticInferMeta(x, y, out);
  check_not_floating(out->dtype);
}

void CompareInferMeta(const TensorMeta& x, const TensorMeta& y, TensorMeta* out) {
  set_broadcast(x, y, DType::BOOL, out);
}

void AllcloseInferMeta(const TensorMeta& x, const TensorMeta& y, TensorMeta* out) {
  CompareInferMeta(x, y, out);
  out->shape = {};
}

void EqualAllInferMeta(const TensorMeta&, const TensorMeta&, TensorMeta* out) {
  *out = {{}, DType::BOOL};
}

void NumericUnaryInferMeta(const TensorMeta& x, TensorMeta* out) {
  check_not_bool(x.dtype);
  *out = x;
}

void FloatUnaryInferMeta(const TensorMeta& x, TensorMeta* out) {
  *out = {x.shape, floating_type(x.dtype)};
}

void ClipInferMeta(const TensorMeta& x, const Scalar& min, const Scalar& max, TensorMeta* out) {
  NumericUnaryInferMeta(x, out);
  const auto is_real_bound = [](const Scalar& bound, double no_bound) {
    return bound.is_floating() && (!bound.known() || bound.to<double>() != no_bound);
  };
  if (is_real_bound(min, -INFINITY) || is_real_bound(max, INFINITY)) {
    out->dtype = floating_type(x.dtype);
  }
}

void RoundInferMeta(const TensorMeta& x, int decimals, TensorMeta* out) {
  OARLOCK_CHECK(decimals >= 0 || is_floating(x.dtype), TypeError, "decimals of ", decimals,
                " needs a floating-point x, got ", x.dtype);
  NumericUnaryInferMeta(x, out);
}

void BitwiseNotInferMeta(const TensorMeta& x, TensorMeta* out) {
  check_not_floating(x.dtype);
  *out = x;
}

void PredicateInferMeta(const TensorMeta& x, TensorMeta* out) { *out = {x.shape, DType::BOOL}; }

}  // namespace oarlock
