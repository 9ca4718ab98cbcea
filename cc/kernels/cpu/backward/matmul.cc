#include "cc/kernels/cpu/backward/simd/gradient_loops.h"
#include "cc/kernels/cpu/backward/sum_to.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/matrices.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::cpu {
namespace {

// Writes a b to `grad`, summed over the batch dimensions along which its input was broadcast.
void multiply_into(const Tensor& a, const Tensor& b, const Tensor& grad) {
  const Shape shape = product_shape(a, b);
  if (numel_of(shape) == grad.numel()) return multiply_matrices(a, b, grad);
  if (grad.rank() <= 2) {
    // Summing a whole stack of products is one product with a longer inner dimension.
    return multiply_matrices(transposed(as_rows(transposed(a))), as_rows(b), grad);
  }
  const Tensor products = Tensor::empty(shape, compute_dtype(grad.dtype()));
  multiply_matrices(a, b, products);
  Tensor total = grad;
  sum_to(products, &total);
}

Tensor before_activation(Activation activation, const Tensor& out, const Tensor& input,
                         const Tensor& out_grad) {
  switch (activation) {
    case Activation::kRelu:
      return mapped<Loop::relu_grad>({out, out_grad}, out);
    case Activation::kTanh:
      return mapped<Loop::tanh_grad>({out, out_grad}, out);
    case Activation::kSigmoid:
      return mapped<Loop::sigmoid_grad>({out, out_grad}, out);
    case Activation::kGelu:
    case Activation::kGeluTanh:
      return mapped<Loop::gelu_grad>({input, out_grad, activation == Activation::kGeluTanh}, out,
                                     Grain::kCostly);
    case Activation::kSilu:
      return mapped<Loop::silu_grad>({input, out_grad}, out, Grain::kCostly);
    case Activation::kNone:
      break;
  }
  return out_grad;
}

}  // namespace

void matmul_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, bool transpose_x,
                 bool transpose_y, Tensor* x_grad, Tensor* y_grad) {
  const Tensor a = left_matrices(x, transpose_x);
  const Tensor b = right_matrices(y, transpose_y);
  const Tensor g = reshaped(out_grad, product_shape(a, b));
  if (x_grad != nullptr) {
    transpose_x ? multiply_into(b, transposed(g), *x_grad)
                : multiply_into(g, transposed(b), *x_grad);
  }
  if (y_grad != nullptr) {
    transpose_y ? multiply_into(transposed(g), a, *y_grad)
                : multiply_into(transposed(a), g, *y_grad);
  }
}

void linear_grad(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                 const Tensor& out_grad, Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  const Tensor g = as_rows(out_grad);
  if (x_grad != nullptr) multiply_matrices(g, transposed(weight), *x_grad);
  if (weight_grad != nullptr) multiply_matrices(transposed(as_rows(x)), g, *weight_grad);
  if (bias_grad != nullptr && bias) reduce<Reduction::kSum>(g, 0b01, *bias_grad);
}

void fused_linear_activation_grad(const Tensor& x, const Tensor& weight,
                                  const std::optional<Tensor>& bias, const Tensor& out,
                                  const Tensor& pre_activation, const Tensor& out_grad,
                                  const std::string& activation, Tensor* x_grad,
                                  Tensor* weight_grad, Tensor* bias_grad) {
  const Tensor g = before_activation(parse_activation(activation), out, pre_activation, out_grad);
  linear_grad(x, weight, bias, g, x_grad, weight_grad, bias_grad);
}

}  // namespace oarlock::cpu
