#include "cc/infer_meta/common.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock {

void WhereInferMeta(const TensorMeta& condition, const TensorMeta& x, const TensorMeta& y,
                    TensorMeta* out) {
  *out = {broadcast_shapes(condition.shape, broadcast_shapes(x.shape, y.shape)), result_type(x, y)};
}

void MaskedFillInferMeta(const TensorMeta& x, const TensorMeta& mask, const TensorMeta& value,
                         TensorMeta* out) {
  *out = {broadcast_shapes(broadcast_shapes(x.shape, mask.shape), value.shape), x.dtype};
}

void MaskedSelectInferMeta(const TensorMeta& x, const TensorMeta& mask, TensorMeta* out) {
  broadcast_shapes(x.shape, mask.shape);
  *out = {{kUnknownDim}, x.dtype};
}

void NonzeroInferMeta(const TensorMeta& x, TensorMeta* out) {
  *out = {{kUnknownDim, static_cast<int64_t>(x.rank())}, DType::INT64};
}

}  // namespace oarlock
