#include "cc/kernels/cpu/backward/simd/gradient_loops.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/matrices.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::cpu {
namespace {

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
