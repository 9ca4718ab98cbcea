#include "cc/infer_meta/quantized.h"

#include "cc/infer_meta/common.h"

namespace oarlock {

void QuantizedMatmulInferMeta(const TensorMeta& x, const TensorMeta& weight,
                              const TensorMeta* scale, TensorMeta* out) {
  check_rank_at_least("x", x, 1);
  check_rank_is("weight", weight, 2);
  OARLOCK_CHECK(dims_agree(x.shape.back(), weight.shape[1]), ValueError, "x of shape ", x.shape,
                " does not fit weight of shape ", weight.shape, ", which is [out, in]");
  if (scale) check_shape_is("scale", *scale, {weight.shape[0], 1});
  *out = {x.shape, x.dtype};
  out->shape.back() = weight.shape[0];
}

}  // namespace oarlock
