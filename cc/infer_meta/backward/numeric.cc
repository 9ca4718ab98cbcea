// Each of these gradients has the shape and dtype of its input. An absent input has none.
#include "cc/core/tensor_meta.h"

namespace oarlock {

void AffineGradInferMeta(const TensorMeta& x, const TensorMeta* weight, const TensorMeta* bias,
                         TensorMeta* x_grad, TensorMeta* weight_grad, TensorMeta* bias_grad) {
  *x_grad = x;
  if (weight != nullptr) *weight_grad = *weight;
  if (bias != nullptr) *bias_grad = *bias;
}

void LinearGradInferMeta(const TensorMeta& x, const TensorMeta& weight, const TensorMeta* bias,
                         TensorMeta* x_grad, TensorMeta* weight_grad, TensorMeta* bias_grad) {
  AffineGradInferMeta(x, &weight, bias, x_grad, weight_grad, bias_grad);
}

void CrossEntropyGradInferMeta(const TensorMeta& input, const TensorMeta& label,
                               TensorMeta* input_grad, TensorMeta* label_grad) {
  *input_grad = input;
  if (is_floating(label.dtype)) *label_grad = {label.shape, input.dtype};
}

void FusedAttentionGradInferMeta(const TensorMeta& query, const TensorMeta& key,
                                 const TensorMeta& value, const TensorMeta* attn_mask,
                                 TensorMeta* query_grad, TensorMeta* key_grad,
                                 TensorMeta* value_grad, TensorMeta* attn_mask_grad) {
  *query_grad = query;
  *key_grad = key;
  *value_grad = value;
  if (attn_mask != nullptr && is_floating(attn_mask->dtype)) *attn_mask_grad = *attn_mask;
}

}  // namespace oarlock
