#include "cc/core/tensor_meta.h"

namespace oarlock {

void FusedRmsNormGradInferMeta(const TensorMeta& x, const TensorMeta& weight, TensorMeta* x_grad,
                               TensorMeta* weight_grad) {
  *x_grad = x;
  *weight_grad = weight;
}

}  // namespace oarlock
