// The rules and kernels of backward.yaml.
#include "cc/core/copy.h"
#include "cc/ops/api.h"
#include "cc/ops/dygraph_functions.h"

namespace oarlock {

void BothInferMeta(const TensorMeta& x, TensorMeta* x_grad, TensorMeta* y_grad) {
  if (x_grad) *x_grad = x;
  if (y_grad) *y_grad = x;
}

}  // namespace oarlock

namespace mistakes {

using oarlock::Tensor;

namespace cpu {

void right_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                Tensor* y_grad) {
  if (x_grad) oarlock::copy_into(*x_grad, oarlock::multiply(out_grad, y));
  if (y_grad) oarlock::copy_into(*y_grad, oarlock::multiply(out_grad, x));
}

void wrong_slope_grad(const Tensor&, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                      Tensor* y_grad) {
  right_grad(y, y, out_grad, x_grad, y_grad);
}

void wants_both_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                     Tensor* y_grad) {
  oarlock::fill_with(*y_grad, 0);
  right_grad(x, y, out_grad, x_grad, y_grad);
}

void accumulates_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                      Tensor* y_grad) {
  right_grad(x, y, out_grad, x_grad, nullptr);
  if (y_grad) oarlock::add_(*y_grad, oarlock::multiply(out_grad, x));
}

void dense_gradient_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                         Tensor* y_grad) {
  const auto strides = oarlock::contiguous_strides(x.shape());
  right_grad(x, y, out_grad.as_strided(x.shape(), strides, out_grad.offset()), x_grad, y_grad);
}

}  // namespace cpu

namespace composite {

void right_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                Tensor* y_grad) {
  if (x_grad) *x_grad = oarlock::multiply_ad_func(out_grad, y);
  if (y_grad) *y_grad = oarlock::multiply_ad_func(out_grad, x);
}

void unrecorded_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                     Tensor* y_grad) {
  right_grad(x, y.alias(), out_grad, x_grad, y_grad);
}

}  // namespace composite
}  // namespace mistakes
