#include "cc/kernels/cpu/backward/formula.h"

#include "cc/core/copy.h"
#include "cc/kernels/cpu/backward/sum_to.h"

namespace oarlock::cpu {

void map_gradient(LoopFinder find, Operands operands, const Tensor& out_grad, Tensor* grad,
                  Grain grain) {
  if (grad == nullptr) return;
  if (grad->shape() == out_grad.shape()) return map_elements(find, operands, *grad, grain);
  const Tensor whole = Tensor::empty(out_grad.shape(), out_grad.dtype());
  map_elements(find, operands, whole, grain);
  sum_to(whole, grad);
}

void pass_gradient(const Tensor& out_grad, Tensor* grad) {
  if (grad == nullptr) return;
  if (grad->shape() != out_grad.shape()) return sum_to(out_grad, grad);
  *grad = out_grad.alias();
}

// For rounding and sign, which are flat between their steps.
void step_grad(const Tensor&, Tensor* x_grad) {
  if (x_grad != nullptr) fill_with(*x_grad, 0);
}

}  // namespace oarlock::cpu
