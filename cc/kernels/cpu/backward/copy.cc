#include "cc/core/copy.h"

#include "cc/kernels/cpu/backward/sum_to.h"

namespace oarlock::cpu {

void copy_grad(const Tensor& out_grad, Tensor* x_grad, Tensor* src_grad) {
  if (x_grad) fill_with(*x_grad, 0);
  if (src_grad) sum_to(out_grad, src_grad);
}

}  // namespace oarlock::cpu
