// The gradient of fused_rms_norm.

#include "cc/autograd/composite/rules.h"

namespace oarlock::composite {

void fused_rms_norm_grad(const Tensor& x, const Tensor& weight, const Tensor& factors,
                         const Tensor& out_grad, const std::optional<Tensor>& factors_grad,
                         Tensor* x_grad, Tensor* weight_grad) {
  const int64_t count = factors.numel();
  const int64_t width = weight.numel();
  const Tensor rows = with_shape(at_working_precision(x), {count, width});
  const Tensor g = with_shape(at_working_precision(out_grad), {count, width});
  const Tensor factor = with_shape(factors, {count, 1});
  if (weight_grad) {
    *weight_grad = with_dtype_of(weight, with_shape(total(g * rows * factor, {0}), weight.shape()));
  }
  if (!x_grad) return;
  const Tensor weighted = g * with_shape(with_dtype_of(g, weight), {width});
  Tensor factor_grad = total(weighted * rows, {1});
  if (factors_grad) factor_grad = factor_grad + with_shape(*factors_grad, {count, 1});
  const Tensor through_factor = factor_grad * factor * factor * (1.0 / width);
  *x_grad = with_dtype_of(x, with_shape(factor * (weighted - rows * through_factor), x.shape()));
}

}  // namespace oarlock::composite
