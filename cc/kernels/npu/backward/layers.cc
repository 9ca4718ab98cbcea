// Gradients of products and normalisations.

#include "cc/infer_meta/numeric.h"
#include "cc/kernels/npu/forward/arithmetic.h"
#include "cc/ops/backward_npu_kernels.h"

namespace oarlock::npu {
namespace {

// The gradient of an activation's input `x`, given its result `y`.
Tensor activation_grad(Activation kind, const Tensor& x, const Tensor& y, const Tensor& grad) {
  Tensor result = kind == Activation::kNone ? grad : empty_like(grad);
  switch (kind) {
    case Activation::kNone:
      break;
    case Activation::kRelu:
      relu_grad(y, grad, &result);
      break;
    case Activation::kTanh:
      tanh_grad(y, grad, &result);
      break;
    case Activation::kSigmoid:
      sigmoid_grad(y, grad, &result);
      break;
    case Activation::kGelu:
    case Activation::kGeluTanh:
      gelu_grad(x, grad, kind == Activation::kGeluTanh, &result);
      break;
    case Activation::kSilu:
      silu_grad(x, grad, &result);
      break;
  }
  return result;
}

}  // namespace

// The operator takes no 0-d tensor.
void silu_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  run(aclnn::kSiluBackward, flat(out_grad), flat(converted(x, out_grad.dtype())), flat(*x_grad));
}

void linear_grad(const Tensor& x, const Tensor& weight, const std::optional<Tensor>&,
                 const Tensor& out_grad, Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  const int64_t count = out_grad.numel() / out_grad.size(-1);
  const auto rows = [&](const Tensor& tensor) {
    return reshaped(tensor, {count, tensor.size(-1)});
  };
  const Tensor grad = rows(out_grad);
  if (is_wanted(x_grad)) multiply_matrices(grad, transposed(weight), rows(*x_grad));
  if (is_wanted(weight_grad)) multiply_matrices(transposed(rows(x)), grad, *weight_grad);
  if (is_wanted(bias_grad)) sum_to(grad, *bias_grad);
}

void fused_linear_activation_grad(const Tensor& x, const Tensor& weight,
                                  const std::optional<Tensor>& bias, const Tensor& out,
                                  const Tensor& pre_activation, const Tensor& out_grad,
                                  const std::string& activation, Tensor* x_grad,
                                  Tensor* weight_grad, Tensor* bias_grad) {
  const Tensor grad = activation_grad(parse_activation(activation), pre_activation, out, out_grad);
  linear_grad(x, weight, bias, grad, x_grad, weight_grad, bias_grad);
}

void fused_rms_norm_grad(const Tensor& x, const Tensor& weight, const Tensor& factors,
                         const Tensor& out_grad, const std::optional<Tensor>& factors_grad,
                         Tensor* x_grad, Tensor* weight_grad) {
  if (x.numel() == 0) return zero({weight_grad});
  const Shape by_row{factors.numel(), weight.numel()};
  const Tensor rows = reshaped(x, by_row);
  const Tensor grad = reshaped(out_grad, by_row);
  const Tensor column = reshaped(factors, {by_row[0], 1});
  const Tensor weights =
      flat(weight.dtype() == x.dtype() ? weight : converted(weight, DType::FLOAT32));
  Tensor rows_grad = is_wanted(x_grad) ? reshaped(*x_grad, by_row) : empty_like(rows);
  const Tensor sums = empty_like(column, weights.shape());
  // The operator has no gradient through the factors, and the 910 lacks it.
  if (factors_grad || chip() == Chip::k910 ||
      !launch(aclnn::kRmsNormGrad, grad, rows, column, weights, rows_grad, sums)) {
    const Tensor wide = widened(rows);
    const Tensor weighted = widened(grad) * weights;
    Tensor column_grad = summed(weighted * wide, column.shape());
    if (factors_grad) column_grad = column_grad + reshaped(*factors_grad, column.shape());
    multiply(weighted - wide * (column_grad * column * column / weight.numel()), column,
             &rows_grad);
    sum_to(wide * column * grad, sums);
  }
  if (is_wanted(weight_grad)) copy_into(flat(*weight_grad), sums);
}

void layer_norm_grad(const Tensor& x, const std::optional<Tensor>& weight,
                     const std::optional<Tensor>&, const Tensor& out_grad, const IntArray& shape,
                     double epsilon, Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  const aclnn::OutputMask mask = {is_wanted(x_grad), is_wanted(weight_grad), is_wanted(bias_grad)};
  if (!mask[0] && !mask[1]) return sum_to(out_grad, reshaped(*bias_grad, shape));
  // The forward op does not keep its statistics, so they are computed again.
  Work work(DType::FLOAT32, kFloats);
  const Tensor input = work.input(x);
  Shape statistics = x.shape();
  for (size_t axis = x.rank() - shape.size(); axis < x.rank(); ++axis) statistics[axis] = 1;
  const Tensor centre = empty_like(input, statistics);
  const Tensor inverse_deviation = empty_like(centre);
  run(aclnn::kLayerNorm, input, shape, {}, {}, epsilon, empty_like(input), centre,
      inverse_deviation);

  const auto parameter_grad = [&](const Tensor* grad) {
    return is_wanted(grad) ? reshaped(work.output(grad), shape) : Tensor();
  };
  // aclnn takes both parameters, even where they affect no wanted gradient.
  run(aclnn::kLayerNormBackward, work.input(out_grad), input, shape, centre, inverse_deviation,
      weight ? reshaped(work.input(or_zeros(*weight)), shape) : Tensor(),
      mask[2] ? filled(input, shape, 0) : Tensor(), mask, work.output(x_grad),
      parameter_grad(weight_grad), parameter_grad(bias_grad));
  work.finish();
}

}  // namespace oarlock::npu
