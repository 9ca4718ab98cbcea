// Activations that do not take every value of their attribute.
#include "cc/infer_meta/common.h"

namespace oarlock {

void CeluInferMeta(const TensorMeta& x, double alpha, TensorMeta* out) {
  OARLOCK_CHECK(alpha != 0, ValueError, "alpha must not be 0");
  *out = {x.shape, x.dtype};
}

void SoftshrinkInferMeta(const TensorMeta& x, double threshold, TensorMeta* out) {
  OARLOCK_CHECK(threshold >= 0, ValueError, "threshold must not be negative, got ", threshold);
  *out = {x.shape, x.dtype};
}

}  // namespace oarlock
