#include "cc/core/tensor_meta.h"

namespace oarlock {

void FusedRmsNormInferMeta(const TensorMeta& x, const TensorMeta& weight, TensorMeta* out,
                           TensorMeta* factors) {
  const size_t count = weight.rank();
  OARLOCK_CHECK(count > 0 && count <= x.rank() &&
                    shapes_agree(Shape(x.shape.end() - count, x.shape.end()), weight.shape),
                ValueError, "the shape ", x.shape, " does not end with that of weight, ",
                weight.shape);
  *out = {x.shape, x.dtype};
  *factors = {{numel_of(Shape(x.shape.begin(), x.shape.end() - count))}, compute_dtype(x.dtype)};
}

}  // namespace oarlock
