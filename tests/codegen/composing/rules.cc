#include "cc/ops/api.h"

namespace composing_ops::composite {

using oarlock::Tensor;

void cube_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  *x_grad = multiply(out_grad, scale(square(x), 3.0));
}

}  // namespace composing_ops::composite
