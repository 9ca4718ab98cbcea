#include "cc/infer_meta/common.h"

namespace oarlock {

void LstmStepsGradInferMeta(const TensorMeta& gates, const TensorMeta& hidden,
                            const TensorMeta& weight, TensorMeta* gates_grad,
                            TensorMeta* hidden_grad, TensorMeta* memory_grad,
                            TensorMeta* weight_grad) {
  *gates_grad = gates;
  *hidden_grad = *memory_grad = hidden;
  *weight_grad = weight;
}

}  // namespace oarlock
