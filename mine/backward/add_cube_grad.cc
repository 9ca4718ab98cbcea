#include "cc/ops/api.h"

namespace mine::composite {

using namespace oarlock;

// A gradient that is written with other ops has every order, and runs on every device.
void add_cube_grad(const Tensor& x, const Tensor& out_grad, double weight, Tensor* x_grad) {
  const Tensor slope = scale(multiply(x, x), 3 * weight, 1.0);
  *x_grad = multiply(out_grad, slope);
}

}  // namespace mine::composite
