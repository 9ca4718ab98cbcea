// A gradient has the shape of its input. It is computed in the dtype of the incoming gradient, and
// autograd converts it afterwards.
#include "cc/infer_meta/common.h"

namespace oarlock {

void GradInferMeta(const TensorMeta& x, const TensorMeta& out_grad, TensorMeta* x_grad) {
  *x_grad = {x.shape, out_grad.dtype, x.layout};
}

void BinaryGradInferMeta(const TensorMeta& x, const TensorMeta& y, const TensorMeta& out_grad,
                         TensorMeta* x_grad, TensorMeta* y_grad) {
  GradInferMeta(x, out_grad, x_grad);
  GradInferMeta(y, out_grad, y_grad);
}

void TernaryGradInferMeta(const TensorMeta& x, const TensorMeta& y, const TensorMeta& z,
                          const TensorMeta& out_grad, TensorMeta* x_grad, TensorMeta* y_grad,
                          TensorMeta* z_grad) {
  BinaryGradInferMeta(x, y, out_grad, x_grad, y_grad);
  GradInferMeta(z, out_grad, z_grad);
}

}  // namespace oarlock
