#include "cc/infer_meta/common.h"

namespace oarlock {

void ScanInferMeta(const TensorMeta& x, const IntArray& axis, DType dtype, TensorMeta* out) {
  OARLOCK_CHECK(axis.size() <= 1, ValueError, "expected one axis or none, got ", axis);
  distinct_axes(axis, x.rank());
  *out = {axis.empty() ? Shape{x.numel()} : x.shape,
          dtype_or(dtype, is_floating(x.dtype) ? x.dtype : DType::INT64)};
}

}  // namespace oarlock
