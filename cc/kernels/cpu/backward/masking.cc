#include "cc/core/copy.h"
#include "cc/kernels/cpu/backward/sum_to.h"
#include "cc/kernels/cpu/common/choose.h"
#include "cc/kernels/cpu/common/selection.h"

namespace oarlock::cpu {
namespace {

// The gradient of the operand that was chosen where `condition` equals `side`.
void side_grad(const Tensor& condition, bool side, const Tensor& out_grad, Tensor* gradient) {
  if (!gradient) return;
  const bool broadcast = gradient->shape() != out_grad.shape();
  const Tensor whole = broadcast ? Tensor::empty(out_grad.shape(), out_grad.dtype()) : *gradient;
  const Tensor zero = scalar_tensor(0, out_grad.dtype());
  choose(condition, side ? out_grad : zero, side ? zero : out_grad, whole);
  if (broadcast) sum_to(whole, gradient);
}

}  // namespace

void where_grad(const Tensor& condition, const Tensor& out_grad, Tensor* x_grad, Tensor* y_grad) {
  side_grad(condition, true, out_grad, x_grad);
  side_grad(condition, false, out_grad, y_grad);
}

void masked_fill_grad(const Tensor& mask, const Tensor& out_grad, Tensor* x_grad,
                      Tensor* value_grad) {
  where_grad(mask, out_grad, value_grad, x_grad);
}

void masked_select_grad(const Tensor& mask, const Tensor& out_grad, Tensor* x_grad) {
  if (!x_grad) return;
  fill_with(*x_grad, 0);
  const Shape shape = broadcast_shapes(x_grad->shape(), mask.shape());
  Selection::indexed(x_grad->broadcast_to(shape), {mask.broadcast_to(shape)}, {0}, 0).add(out_grad);
}

}  // namespace oarlock::cpu
