#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/selection.h"

namespace oarlock::cpu {

void sort_grad(const Tensor& indices, const Tensor& out_grad, int axis, Tensor* x_grad) {
  if (!x_grad) return;
  fill_with(*x_grad, 0);
  Selection::along_axis(*x_grad, indices, axis, false).write(out_grad);
}

}  // namespace oarlock::cpu
