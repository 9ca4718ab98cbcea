// The gradient of quantized_matmul.

#include "cc/autograd/composite/rules.h"
#include "cc/ops/fused_api.h"

namespace oarlock::composite {

void quantized_matmul_grad(const Tensor& weight, const std::optional<Tensor>& scale,
                           const Tensor& out_grad, Tensor* x_grad) {
  if (!x_grad) return;
  Tensor g = at_working_precision(out_grad);
  if (scale) g = g * with_dtype_of(g, reshape(*scale, {scale->size(0)}));
  *x_grad = with_dtype_of(out_grad, quantized_matmul(g, transpose(weight, {1, 0}), std::nullopt));
}

}  // namespace oarlock::composite
