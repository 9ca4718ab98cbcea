// Gradients of arithmetic, activations and views.

#include "cc/kernels/npu/backward/gradients.h"

namespace oarlock::npu {
namespace {

// Has `write` fill a tensor of the output's shape, and sums that to `gradient` if it is wanted.
template <class Write>
bool unbroadcast(const Tensor& out_grad, Tensor* gradient, const Write& write) {
  if (!is_wanted(gradient)) return true;
  if (gradient->shape() == out_grad.shape()) return write(*gradient);
  const Tensor whole = empty_like(out_grad);
  return write(whole) && sum_to(whole, *gradient);
}

bool pass_on(const Tensor& out_grad, Tensor* gradient) {
  return !is_wanted(gradient) || sum_to(out_grad, *gradient);
}

bool add_grad(const Tensor&, const Tensor&, const Tensor& grad, Tensor* x_grad, Tensor* y_grad) {
  return compute_gradients(grad, {x_grad, y_grad},
                           [&] { return pass_on(grad, x_grad) && pass_on(grad, y_grad); });
}

bool subtract_grad(const Tensor&, const Tensor&, const Tensor& grad, Tensor* x_grad,
                   Tensor* y_grad) {
  return compute_gradients(grad, {x_grad, y_grad}, [&] {
    return pass_on(grad, x_grad) && unbroadcast(grad, y_grad, [&](const Tensor& to) {
             return launch(aclnn::kNeg, grad, to);
           });
  });
}

bool multiply_grad(const Tensor& x, const Tensor& y, const Tensor& grad, Tensor* x_grad,
                   Tensor* y_grad) {
  const auto times = [&](const Tensor& other, Tensor* gradient) {
    return unbroadcast(grad, gradient, [&](const Tensor& to) {
      return launch(aclnn::kMul, grad, as_float(other), to);
    });
  };
  return compute_gradients(grad, {x_grad, y_grad},
                           [&] { return times(y, x_grad) && times(x, y_grad); });
}

bool divide_grad(const Tensor& x, const Tensor& y, const Tensor& grad, Tensor* x_grad,
                 Tensor* y_grad) {
  return compute_gradients(grad, {x_grad, y_grad}, [&] {
    const Tensor divisor = as_float(y);
    const Tensor share = empty_like(grad);
    // -(grad / y) * (x / y), since y * y could overflow.
    return launch(aclnn::kDiv, grad, divisor, share) && pass_on(share, x_grad) &&
           unbroadcast(grad, y_grad, [&](const Tensor& to) {
             return launch(aclnn::kDiv, as_float(x), divisor, to) &&
                    launch(aclnn::kMul, to, share, to) && launch(aclnn::kNeg, to, to);
           });
  });
}

// For an operator that takes the output's gradient and the one tensor that was saved.
template <const auto& kOp>
bool unary_grad(const Tensor& saved, const Tensor& grad, Tensor* x_grad) {
  return compute_gradients(grad, {x_grad},
                           [&] { return launch(kOp, grad, as_float(saved), *x_grad); });
}

// The same, with twice the saved tensor.
template <const auto& kOp>
bool doubled_grad(const Tensor& saved, const Tensor& grad, Tensor* x_grad) {
  return compute_gradients(grad, {x_grad}, [&] {
    const Tensor twice = empty_like(grad);
    return launch(aclnn::kMuls, as_float(saved), 2, twice) && launch(kOp, grad, twice, *x_grad);
  });
}

bool relu_grad(const Tensor& out, const Tensor& grad, Tensor* x_grad) {
  return compute_gradients(
      grad, {x_grad}, [&] { return launch(aclnn::kThresholdBackward, grad, out, 0, *x_grad); });
}

bool gelu_grad(const Tensor& x, const Tensor& grad, bool approximate, Tensor* x_grad) {
  return compute_gradients(grad, {x_grad}, [&] {
    return launch(aclnn::kGeluBackwardV2, grad, as_float(x), approximate ? "tanh" : "none",
                  *x_grad);
  });
}

bool expand_grad(const Tensor& grad, Tensor* x_grad) {
  return compute_gradients(grad, {x_grad}, [&] { return pass_on(grad, x_grad); });
}

bool transpose_grad(const Tensor& grad, const IntArray& permutation, Tensor* x_grad) {
  if (!is_wanted(x_grad)) return true;
  Shape strides;
  for (const int64_t axis : permutation) {
    strides.push_back(x_grad->strides()[normalize_axis(axis, x_grad->rank())]);
  }
  copy_into(x_grad->as_strided(grad.shape(), strides, x_grad->offset()), grad);
  return true;
}

[[gnu::constructor]] void add_kernels() {
  add_kernel("add_grad", add_grad);
  add_kernel("subtract_grad", subtract_grad);
  add_kernel("multiply_grad", multiply_grad);
  add_kernel("divide_grad", divide_grad);
  add_kernel("exp_grad", unary_grad<aclnn::kMul>);
  add_kernel("log_grad", unary_grad<aclnn::kDiv>);
  add_kernel("tanh_grad", unary_grad<aclnn::kTanhBackward>);
  add_kernel("sigmoid_grad", unary_grad<aclnn::kSigmoidBackward>);
  add_kernel("square_grad", doubled_grad<aclnn::kMul>);
  add_kernel("sqrt_grad", doubled_grad<aclnn::kDiv>);
  add_kernel("relu_grad", relu_grad);
  add_kernel("gelu_grad", gelu_grad);
  add_kernel("expand_grad", expand_grad);
  add_kernel("transpose_grad", transpose_grad);
}

}  // namespace
}  // namespace oarlock::npu
