// Gradients of the element-wise ops that take one tensor.
#include <numbers>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/backward/simd/gradient_loops.h"
#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::cpu {
namespace {

template <auto op>
void write(Operands operands, Tensor* x_grad, Grain grain = Grain::kCheap) {
  if (x_grad != nullptr) map<op>(operands, *x_grad, grain);
}

// For a derivative that is another forward op, up to its sign.
template <Loop derivative>
void chain(const Tensor& x, const Tensor& out_grad, int sign, Tensor* x_grad) {
  if (x_grad == nullptr) return;
  map<derivative>({x}, *x_grad, Grain::kCostly);
  map<GradLoop::scaled_product>({*x_grad, out_grad, sign}, *x_grad);
}

}  // namespace

// For rounding and sign, which are flat between their steps.
void step_grad(const Tensor&, Tensor* x_grad) {
  if (x_grad != nullptr) fill_with(*x_grad, 0);
}

void abs_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::abs>({x, out_grad}, x_grad);
}

void square_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::square>({x, out_grad}, x_grad);
}

void clip_grad(const Tensor& x, const Tensor& out_grad, const Scalar& min, const Scalar& max,
               Tensor* x_grad) {
  write<GradLoop::clip>({x, out_grad, min, max}, x_grad);
}

void reciprocal_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::reciprocal>({out, out_grad}, x_grad);
}

void sqrt_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::sqrt>({out, out_grad}, x_grad);
}

void rsqrt_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::rsqrt>({out, out_grad}, x_grad);
}

void exp_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  write<Loop::multiply>({out, out_grad}, x_grad);
}

void expm1_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::expm1>({out, out_grad}, x_grad);
}

void log_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<Loop::divide>({out_grad, x}, x_grad);
}

void log2_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::scaled_quotient>({x, out_grad, std::numbers::ln2}, x_grad);
}

void log10_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::scaled_quotient>({x, out_grad, std::numbers::ln10}, x_grad);
}

void log1p_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::log1p>({x, out_grad}, x_grad);
}

void sin_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  chain<Loop::cos>(x, out_grad, 1, x_grad);
}

void cos_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  chain<Loop::sin>(x, out_grad, -1, x_grad);
}

void tan_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::tan>({out, out_grad}, x_grad);
}

void asin_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::asin>({x, out_grad, 1}, x_grad);
}

void acos_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::asin>({x, out_grad, -1}, x_grad);
}

void atan_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::atan>({x, out_grad}, x_grad);
}

void sinh_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  chain<Loop::cosh>(x, out_grad, 1, x_grad);
}

void cosh_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  chain<Loop::sinh>(x, out_grad, 1, x_grad);
}

void tanh_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::tanh>({out, out_grad}, x_grad);
}

void erf_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::erf>({x, out_grad}, x_grad, Grain::kCostly);
}

void relu_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::relu>({out, out_grad}, x_grad);
}

void relu6_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::hardtanh>({out, out_grad, 0, 6}, x_grad);
}

void leaky_relu_grad(const Tensor& x, const Tensor& out_grad, double negative_slope,
                     Tensor* x_grad) {
  write<GradLoop::leaky_relu>({x, out_grad, negative_slope}, x_grad);
}

void elu_grad(const Tensor& x, const Tensor& out_grad, double alpha, Tensor* x_grad) {
  write<GradLoop::elu>({x, out_grad, alpha}, x_grad, Grain::kCostly);
}

void gelu_grad(const Tensor& x, const Tensor& out_grad, bool approximate, Tensor* x_grad) {
  write<GradLoop::gelu>({x, out_grad, approximate}, x_grad, Grain::kCostly);
}

void sigmoid_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::sigmoid>({out, out_grad}, x_grad);
}

void log_sigmoid_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::log_sigmoid>({x, out_grad}, x_grad, Grain::kCostly);
}

void silu_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::silu>({x, out_grad}, x_grad, Grain::kCostly);
}

void mish_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::mish>({x, out_grad}, x_grad, Grain::kCostly);
}

void softplus_grad(const Tensor& x, const Tensor& out_grad, double beta, double threshold,
                   Tensor* x_grad) {
  write<GradLoop::softplus>({x, out_grad, beta, threshold}, x_grad, Grain::kCostly);
}

void hardtanh_grad(const Tensor& x, const Tensor& out_grad, double min, double max,
                   Tensor* x_grad) {
  write<GradLoop::hardtanh>({x, out_grad, min, max}, x_grad);
}

void hardsigmoid_grad(const Tensor& out, const Tensor& out_grad, double slope, double,
                      Tensor* x_grad) {
  write<GradLoop::hardsigmoid>({out, out_grad, slope}, x_grad);
}

void hardswish_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  write<GradLoop::hardswish>({x, out_grad}, x_grad);
}

}  // namespace oarlock::cpu
