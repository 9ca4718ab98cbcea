#include "cc/kernels/cpu/common/views.h"

#include "cc/core/copy.h"
#include "cc/kernels/cpu/backward/sum_to.h"

namespace oarlock::cpu {

void transpose_grad(const Tensor& out_grad, const IntArray& perm, Tensor* x_grad) {
  if (x_grad) copy_into(permuted(*x_grad, perm), out_grad);
}

void expand_grad(const Tensor& out_grad, Tensor* x_grad) {
  if (x_grad) sum_to(out_grad, x_grad);
}

void diagonal_grad(const Tensor& out_grad, int64_t offset, int axis1, int axis2, Tensor* x_grad) {
  if (!x_grad) return;
  fill_with(*x_grad, 0);
  copy_into(diagonal_view(*x_grad, offset, axis1, axis2), out_grad);
}

void subscript_grad(const Tensor& out_grad, const std::string& key, const IntArray& numbers,
                    Tensor* x_grad) {
  if (!x_grad) return;
  fill_with(*x_grad, 0);
  copy_into(subscript_view(*x_grad, key, numbers), out_grad);
}

}  // namespace oarlock::cpu
