#include "cc/core/copy.h"
#include "cc/kernels/cpu/backward/simd/gradient_loops.h"
#include "cc/kernels/cpu/backward/sum_to.h"
#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::cpu {
namespace {

// Computes the gradient of one side, if it is wanted, and undoes that side's broadcasting.
template <auto op>
void one_side(Operands operands, const Tensor& out_grad, Tensor* grad) {
  if (grad == nullptr) return;
  if (grad->shape() == out_grad.shape()) return map<op>(operands, *grad);
  sum_to(mapped<op>(operands, out_grad), grad);
}

void pass_through(const Tensor& out_grad, Tensor* grad) {
  if (grad == nullptr) return;
  if (grad->shape() != out_grad.shape()) return sum_to(out_grad, grad);
  *grad = out_grad.alias();
}

}  // namespace

void add_grad(const Tensor&, const Tensor&, const Tensor& out_grad, Tensor* x_grad,
              Tensor* y_grad) {
  pass_through(out_grad, x_grad);
  pass_through(out_grad, y_grad);
}

void subtract_grad(const Tensor&, const Tensor&, const Tensor& out_grad, Tensor* x_grad,
                   Tensor* y_grad) {
  pass_through(out_grad, x_grad);
  one_side<Loop::neg>({out_grad}, out_grad, y_grad);
}

void multiply_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                   Tensor* y_grad) {
  one_side<Loop::multiply>({out_grad, y}, out_grad, x_grad);
  one_side<Loop::multiply>({out_grad, x}, out_grad, y_grad);
}

void divide_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                 Tensor* y_grad) {
  one_side<Loop::divide>({out_grad, y}, out_grad, x_grad);
  one_side<GradLoop::divide_y>({x, y, out_grad}, out_grad, y_grad);
}

void remainder_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                    Tensor* y_grad) {
  pass_through(out_grad, x_grad);
  one_side<GradLoop::remainder_y>({x, y, out_grad}, out_grad, y_grad);
}

void pow_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
              Tensor* y_grad) {
  const Tensor exponent = to_dtype(y, out_grad.dtype());
  if (x_grad != nullptr) {
    const Tensor lowered = mapped<Loop::subtract>({exponent, 1}, exponent);
    const Tensor power = mapped<Loop::pow>({x, lowered}, out_grad, Grain::kCostly);
    one_side<GradLoop::pow_x>({power, exponent, out_grad}, out_grad, x_grad);
  }
  if (y_grad != nullptr) {
    const Tensor power = mapped<Loop::pow>({x, exponent}, out_grad, Grain::kCostly);
    one_side<GradLoop::pow_y>({power, x, exponent, out_grad}, out_grad, y_grad);
  }
}

void maximum_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                  Tensor* y_grad) {
  one_side<GradLoop::maximum_x>({x, y, out_grad}, out_grad, x_grad);
  one_side<GradLoop::maximum_x>({y, x, out_grad}, out_grad, y_grad);
}

void minimum_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                  Tensor* y_grad) {
  one_side<GradLoop::maximum_x>({y, x, out_grad}, out_grad, x_grad);
  one_side<GradLoop::maximum_x>({x, y, out_grad}, out_grad, y_grad);
}

void atan2_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                Tensor* y_grad) {
  one_side<GradLoop::atan2_x>({x, y, out_grad, 1}, out_grad, x_grad);
  one_side<GradLoop::atan2_x>({y, x, out_grad, -1}, out_grad, y_grad);
}

void bce_loss_grad(const Tensor& input, const Tensor& label, const Tensor& out_grad,
                   Tensor* input_grad, Tensor* label_grad) {
  one_side<GradLoop::bce_loss_input>({input, label, out_grad}, out_grad, input_grad);
  one_side<GradLoop::bce_loss_label>({input, out_grad}, out_grad, label_grad);
}

}  // namespace oarlock::cpu
