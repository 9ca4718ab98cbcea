#include "cc/infer_meta/common.h"

namespace oarlock {

void Conv2dGradInferMeta(const TensorMeta& x, const TensorMeta& weight, TensorMeta* x_grad,
                         TensorMeta* weight_grad, TensorMeta* bias_grad) {
  *x_grad = x;
  *weight_grad = weight;
  *bias_grad = {{weight.size(0)}, weight.dtype};
}

void BatchNormGradInferMeta(const TensorMeta& x, const TensorMeta& mean, TensorMeta* x_grad,
                            TensorMeta* weight_grad, TensorMeta* bias_grad) {
  *x_grad = x;
  *weight_grad = *bias_grad = mean;
}

}  // namespace oarlock
