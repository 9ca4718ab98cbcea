#include "cc/infer_meta/common.h"

namespace oarlock {

void CastInferMeta(const TensorMeta& x, DType dtype, TensorMeta* out) {
  OARLOCK_CHECK(dtype != DType::UNDEFINED, TypeError, "dtype must be given");
  *out = {x.shape, dtype};
}

void CopyInferMeta(const TensorMeta& x, const TensorMeta& src, TensorMeta* out) {
  check_broadcasts_to("src", src.shape, x.shape);
  *out = x;
}

}  // namespace oarlock
