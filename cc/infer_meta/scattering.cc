#include "cc/infer_meta/common.h"

namespace oarlock {

void ReduceAtInferMeta(const TensorMeta& x, const TensorMeta& places, const TensorMeta& values,
                       const std::string& reduce, TensorMeta* out) {
  OARLOCK_CHECK(reduce == "mul" || reduce == "amax" || reduce == "amin", ValueError,
                "reduce must be mul, amax or amin, got '", reduce, "'");
  check_rank_is("x", x, 1);
  check_rank_is("places", places, 1);
  check_shape_is("values", values, places.shape);
  check_dtype_is("values", values.dtype, x.dtype);
  *out = {x.shape, x.dtype};
}

}  // namespace oarlock
