// Gradients of matrix products. g is the gradient of the output.
#include "cc/autograd/composite/rules.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock::composite {
namespace {

// A stack of matrices, to be multiplied as it is or transposed.
struct Factor {
  Factor transposed() const { return {matrices, !transpose}; }

  // The rows of all its matrices, as one matrix.
  Tensor rows() const {
    IntArray order;
    for (size_t axis = 0; axis < matrices.rank(); ++axis) order.push_back(axis);
    std::swap(order.end()[-1], order.end()[-2]);
    return flatten(transpose ? oarlock::transpose(matrices, order) : matrices, 0, -2);
  }

  Tensor matrices;
  bool transpose = false;
};

Shape batches_of(const Shape& shape) { return Shape(shape.begin(), shape.end() - 2); }

// a b, summed over the batches that `shape` lacks.
Tensor summed_product(const Factor& a, const Factor& b, const Shape& shape) {
  const Shape batches =
      broadcast_shapes(batches_of(a.matrices.shape()), batches_of(b.matrices.shape()));
  if (batches == batches_of(shape)) return matmul(a.matrices, b.matrices, a.transpose, b.transpose);
  // Summing a whole stack of products is one product with a longer inner dimension.
  if (shape.size() == 2) return matmul(a.transposed().rows(), b.rows(), true);
  const Tensor products = matmul(at_working_precision(a.matrices), at_working_precision(b.matrices),
                                 a.transpose, b.transpose);
  return with_dtype_of(a.matrices, summed_to(products, shape));
}

Tensor as_rows(const Tensor& x) {
  return with_shape(x, {numel_of(Shape(x.shape().begin(), x.shape().end() - 1)), x.size(-1)});
}

}  // namespace

void matmul_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, bool transpose_x,
                 bool transpose_y, Tensor* x_grad, Tensor* y_grad) {
  // Vectors become a row and a column.
  Factor a{x, transpose_x};
  Factor b{y, transpose_y};
  Factor g{out_grad};
  if (y.rank() == 1) {
    b = {unsqueeze(y, {-1})};
    g = {unsqueeze(g.matrices, {-1})};
  }
  if (x.rank() == 1) {
    a = {unsqueeze(x, {-2})};
    g = {unsqueeze(g.matrices, {-2})};
  }
  if (x_grad) {
    const Shape& shape = a.matrices.shape();
    *x_grad = with_shape(a.transpose ? summed_product(b, g.transposed(), shape)
                                     : summed_product(g, b.transposed(), shape),
                         x.shape());
  }
  if (y_grad) {
    const Shape& shape = b.matrices.shape();
    *y_grad = with_shape(b.transpose ? summed_product(g.transposed(), a, shape)
                                     : summed_product(a.transposed(), g, shape),
                         y.shape());
  }
}

void linear_grad(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                 const Tensor& g, Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  if (x_grad) *x_grad = matmul(g, weight, false, true);
  if (weight_grad) *weight_grad = matmul(as_rows(x), as_rows(g), true, false);
  if (bias_grad && bias) *bias_grad = summed_to(g, bias->shape());
}

// The saved `pre_activation` has no history, so the product is computed again where it is read.
void fused_linear_activation_grad(const Tensor& x, const Tensor& weight,
                                  const std::optional<Tensor>& bias, const Tensor& out,
                                  const Tensor& g, const std::string& activation, Tensor* x_grad,
                                  Tensor* weight_grad, Tensor* bias_grad) {
  const auto product_grad = [&](Activation kind) {
    switch (kind) {
      case Activation::kRelu:
        return oarlock::relu_grad(out, g);
      case Activation::kTanh:
        return oarlock::tanh_grad(out, g);
      case Activation::kSigmoid:
        return oarlock::sigmoid_grad(out, g);
      case Activation::kGelu:
      case Activation::kGeluTanh:
        return oarlock::gelu_grad(linear(x, weight, bias), g, kind == Activation::kGeluTanh);
      case Activation::kSilu:
        return oarlock::silu_grad(linear(x, weight, bias), g);
      case Activation::kNone:
        break;
    }
    return g;
  };
  oarlock::linear_grad(x, weight, bias, product_grad(parse_activation(activation)), x_grad,
                       weight_grad, bias_grad);
}

}  // namespace oarlock::composite
