// Gradients of reductions and running sums.

#include "cc/kernels/npu/forward/arithmetic.h"
#include "cc/ops/backward_npu_kernels.h"

namespace oarlock::npu {
namespace {

// A result or its gradient, with the reduced axes back in place.
Tensor with_kept_axes(const Tensor& reduced, const Tensor& x, const IntArray& axes) {
  return reshaped(reduced, kept_shape(x, axes));
}

}  // namespace

void sum_grad(const Tensor& x, const Tensor& out_grad, const IntArray& axes, DType, bool,
              Tensor* x_grad) {
  copy_into(*x_grad, with_kept_axes(out_grad, x, axes));
}

void mean_grad(const Tensor& x, const Tensor& out_grad, const IntArray& axes, bool,
               Tensor* x_grad) {
  copy_into(*x_grad, with_kept_axes(out_grad, x, axes) / (x.numel() / out_grad.numel()));
}

// Each element gets the product of the others, which is found without dividing by zero.
void prod_grad(const Tensor& x, const Tensor& out_grad, const IntArray& axes, bool, DType,
               Tensor* x_grad) {
  const Tensor input = converted(x, DType::FLOAT32);
  const Tensor is_zero = tested(&equal, input, 0);
  const Tensor factors = replaced(input, is_zero, 1);
  Tensor product = empty_like(input, kept_shape(x, axes));
  prod(factors, axes, true, DType::FLOAT32, &product);
  const Tensor zeros = to_dtype(is_zero, DType::FLOAT32);
  const Tensor others_hold_zero = tested(&greater_than, summed(zeros, product.shape()), zeros);
  multiply(replaced(product / factors, others_hold_zero, 0), with_kept_axes(out_grad, x, axes),
           x_grad);
}

void extremum_grad(const Tensor& x, const Tensor& out, const Tensor& out_grad, const IntArray& axes,
                   bool, Tensor* x_grad) {
  const Tensor matches = tested(&equal, x, with_kept_axes(out, x, axes)) | tested(&isnan, x);
  const Tensor ones = to_dtype(matches, DType::FLOAT32);
  const Tensor share =
      widened(with_kept_axes(out_grad, x, axes)) / summed(ones, kept_shape(x, axes));
  multiply(ones, share, x_grad);
}

void logsumexp_grad(const Tensor& x, const Tensor& out, const Tensor& out_grad,
                    const IntArray& axes, bool, Tensor* x_grad) {
  const Tensor input = converted(x, DType::FLOAT32);
  Tensor result = with_kept_axes(out, x, axes);
  if (out.dtype() != DType::FLOAT32) {  // Its rounding would be an error in each exponent.
    result = empty_like(input, result.shape());
    logsumexp(input, axes, true, &result);
  }
  multiply(mapped(&exp, input - result), with_kept_axes(out_grad, x, axes), x_grad);
}

void var_grad(const Tensor& x, const Tensor& out_grad, const IntArray& axes, bool unbiased, bool,
              Tensor* x_grad) {
  const Tensor input = converted(x, DType::FLOAT32);
  Tensor centre = empty_like(input, kept_shape(x, axes));
  mean(input, axes, true, &centre);
  const double factor = 2 / static_cast<double>(x.numel() / out_grad.numel() - unbiased);
  multiply(input - centre, widened(with_kept_axes(out_grad, x, axes)) * factor, x_grad);
}

void cumsum_grad(const Tensor& out_grad, const IntArray& axis, Tensor* x_grad) {
  const cpu::Lanes lanes(x_grad->shape(), axis);
  const Tensor sums = reshaped(*x_grad, {lanes.outer, lanes.size, lanes.inner});
  Work work(out_grad.dtype(), {DType::FLOAT32});
  run(aclnn::kCumsumV2, work.input(reshaped(out_grad, sums.shape())), 1, false, true,
      work.output(&sums));
  work.finish();
}

}  // namespace oarlock::npu
