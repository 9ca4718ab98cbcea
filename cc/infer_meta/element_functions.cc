// The rules of special functions and of draws, where no general one fits.
#include "cc/infer_meta/common.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock {

void BesselInferMeta(const TensorMeta& x, int order, TensorMeta* out) {
  OARLOCK_CHECK(order >= 0 && order <= 8, ValueError, "the order must be from 0 to 8, got ", order);
  *out = {x.shape, floating_type(x.dtype)};
}

// 170! is the last factorial that float64 holds.
void DigammaDerivativeInferMeta(const TensorMeta& x, int n, TensorMeta* out) {
  OARLOCK_CHECK(n >= 1 && n <= 170, ValueError, "n must be positive and at most 170, got ", n);
  *out = {x.shape, floating_type(x.dtype)};
}

void FrexpInferMeta(const TensorMeta& x, TensorMeta* mantissa, TensorMeta* exponent) {
  *mantissa = *exponent = {x.shape, x.dtype};
}

void BinomialInferMeta(const TensorMeta& count, const TensorMeta& prob, TensorMeta* out) {
  *out = {broadcast_shapes(count.shape, prob.shape), DType::INT64};
}

void UniformFromSeedsInferMeta(const TensorMeta& seeds, TensorMeta* out) {
  *out = {seeds.shape, DType::FLOAT64};
}

}  // namespace oarlock
