#include "cc/infer_meta/common.h"

namespace oarlock {

void CheckFiniteAndUnscaleInferMeta(const std::vector<TensorMeta>& x, const TensorMeta& scale,
                                    std::vector<TensorMeta>* out, TensorMeta* found_infinite) {
  check_rank_is("scale", scale, 0);
  *out = x;
  *found_infinite = {{}, DType::BOOL};
}

}  // namespace oarlock
