#include <cmath>

#include "cc/core/copy.h"
#include "cc/ops/dygraph_functions.h"

namespace snake_ops {

using oarlock::Tensor;

namespace cpu {

void snake_grad(const Tensor& x, const Tensor& out_grad, double frequency, Tensor* x_grad) {
  const Tensor dense_x = oarlock::contiguous(x);
  const Tensor dense_grad = oarlock::contiguous(out_grad);
  oarlock::visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    const T a = static_cast<T>(frequency);
    const T* values = dense_x.data<T>();
    const T* grads = dense_grad.data<T>();
    T* results = x_grad->data<T>();
    for (int64_t i = 0; i < x.numel(); ++i) {
      results[i] = grads[i] * (1 + std::sin(2 * a * values[i]));
    }
  });
}

}  // namespace cpu

namespace composite {

// Optional. The same gradient in recorded ops, which makes every higher order available.
void snake_grad(const Tensor& x, const Tensor& out_grad, double frequency, Tensor* x_grad) {
  using namespace oarlock;
  const Tensor sine = sin_ad_func(scale_ad_func(x, 2 * frequency));
  *x_grad = multiply_ad_func(out_grad, scale_ad_func(sine, 1.0, 1.0));
}

}  // namespace composite
}  // namespace snake_ops
