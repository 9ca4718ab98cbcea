// Gradients of matrix products. g is the gradient of the output.
#include "cc/composite/notation.h"

namespace oarlock::composite {
namespace {

Tensor as_rows(const Tensor& x) {
  return with_shape(x, {numel_of(Shape(x.shape().begin(), x.shape().end() - 1)), x.size(-1)});
}

}  // namespace

void matmul_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, bool transpose_x,
                 bool transpose_y, Tensor* x_grad, Tensor* y_grad) {
  // Vectors become a row and a column.
  Tensor a = x;
  Tensor b = y;
  Tensor g = out_grad;
  if (y.rank() == 1) {
    b = unsqueeze(y, {-1});
    g = unsqueeze(g, {-1});
    transpose_y = false;
  }
  if (x.rank() == 1) {
    a = unsqueeze(x, {-2});
    g = unsqueeze(g, {-2});
    transpose_x = false;
  }
  if (x_grad) {
    const Tensor products =
        transpose_x ? matmul(b, g, transpose_y, true) : matmul(g, b, false, !transpose_y);
    *x_grad = with_shape(summed_to(products, a.shape()), x.shape());
  }
  if (y_grad) {
    const Tensor products =
        transpose_y ? matmul(g, a, true, transpose_x) : matmul(a, g, !transpose_x, false);
    *y_grad = with_shape(summed_to(products, b.shape()), y.shape());
  }
}

void linear_grad(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                 const Tensor& g, Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  if (x_grad) *x_grad = matmul(g, weight, false, true);
  if (weight_grad) *weight_grad = matmul(as_rows(x), as_rows(g), true, false);
  if (bias_grad && bias) *bias_grad = summed_to(g, bias->shape());
}

}  // namespace oarlock::composite
