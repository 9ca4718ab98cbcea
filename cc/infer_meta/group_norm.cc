#include "cc/infer_meta/common.h"

namespace oarlock {

void NormalizeGroupsInferMeta(const TensorMeta& x, const TensorMeta& weight, const TensorMeta& bias,
                              TensorMeta* out) {
  check_rank_is("x", x, 4);
  check_shape_is("weight", weight, {x.shape[1], x.shape[2]});
  check_shape_is("bias", bias, {x.shape[1], x.shape[2]});
  check_dtype_is("weight", weight.dtype, x.dtype);
  check_dtype_is("bias", bias.dtype, x.dtype);
  *out = {x.shape, x.dtype};
}

}  // namespace oarlock
