// Gradients of element-wise ops. g is the gradient of the output.
#include <numbers>

#include "cc/composite/notation.h"

namespace oarlock::composite {
namespace {

Tensor share_of_larger(const Tensor& x, const Tensor& y, const Tensor& g) {
  return zero_where(less_than(x, y), where(equal(x, y), g * 0.5, g));
}

Tensor gelu_slope(const Tensor& x) {
  using std::numbers::sqrt2;
  const Tensor density = exp(x * x * -0.5) * (std::numbers::inv_sqrtpi / sqrt2);
  return erf(x * (1 / sqrt2)) * 0.5 + 0.5 + x * density;
}

Tensor approximate_gelu_slope(const Tensor& x) {
  constexpr double kLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double kCubic = 0.044715 * kLinear;
  const Tensor squared = x * x;
  const Tensor gate = sigmoid(x * (squared * kCubic + kLinear));
  return gate + x * gate * (1 - gate) * (squared * (3 * kCubic) + kLinear);
}

}  // namespace

void add_grad(const Tensor& x, const Tensor& y, const Tensor& g, Tensor* x_grad, Tensor* y_grad) {
  if (x_grad) *x_grad = summed_to(g, x.shape());
  if (y_grad) *y_grad = summed_to(g, y.shape());
}

void subtract_grad(const Tensor& x, const Tensor& y, const Tensor& g, Tensor* x_grad,
                   Tensor* y_grad) {
  if (x_grad) *x_grad = summed_to(g, x.shape());
  if (y_grad) *y_grad = summed_to(-g, y.shape());
}

void multiply_grad(const Tensor& x, const Tensor& y, const Tensor& g, Tensor* x_grad,
                   Tensor* y_grad) {
  if (x_grad) *x_grad = summed_to(g * y, x.shape());
  if (y_grad) *y_grad = summed_to(g * x, y.shape());
}

void divide_grad(const Tensor& x, const Tensor& y, const Tensor& g, Tensor* x_grad,
                 Tensor* y_grad) {
  if (x_grad) *x_grad = summed_to(g / y, x.shape());
  if (y_grad) *y_grad = summed_to(-g * (x / y / y), y.shape());
}

void remainder_grad(const Tensor& x, const Tensor& y, const Tensor& g, Tensor* x_grad,
                    Tensor* y_grad) {
  if (x_grad) *x_grad = summed_to(g, x.shape());
  if (y_grad) *y_grad = summed_to(-g * floor_divide(x, y), y.shape());
}

void pow_grad(const Tensor& x, const Tensor& y, const Tensor& g, Tensor* x_grad, Tensor* y_grad) {
  const Tensor base = with_dtype_of(g, x);
  const Tensor exponent = with_dtype_of(g, y);
  // Where the gradient is 0 by definition, a base of 1 gives that, and no infinity at any order.
  const auto base_unless = [&](const Tensor& flat) {
    return where(equals(base, 0) & flat, number(1, g), base);
  };
  if (x_grad) {
    const Tensor power = pow(base_unless(equals(exponent, 0)), exponent + -1.0);
    *x_grad = summed_to(g * (exponent * power), x.shape());
  }
  if (y_grad) {
    const Tensor safe = base_unless(logical_not(exponent < 0));
    *y_grad = summed_to(g * (pow(safe, exponent) * log(safe)), y.shape());
  }
}

void maximum_grad(const Tensor& x, const Tensor& y, const Tensor& g, Tensor* x_grad,
                  Tensor* y_grad) {
  if (x_grad) *x_grad = summed_to(share_of_larger(x, y, g), x.shape());
  if (y_grad) *y_grad = summed_to(share_of_larger(y, x, g), y.shape());
}

void minimum_grad(const Tensor& x, const Tensor& y, const Tensor& g, Tensor* x_grad,
                  Tensor* y_grad) {
  if (x_grad) *x_grad = summed_to(share_of_larger(y, x, g), x.shape());
  if (y_grad) *y_grad = summed_to(share_of_larger(x, y, g), y.shape());
}

void atan2_grad(const Tensor& x, const Tensor& y, const Tensor& g, Tensor* x_grad, Tensor* y_grad) {
  const Tensor squares = square(with_dtype_of(g, x)) + square(with_dtype_of(g, y));
  const Tensor share = g / where(equals(squares, 0), number(1, g), squares);
  if (x_grad) *x_grad = summed_to(share * y, x.shape());
  if (y_grad) *y_grad = summed_to(-share * x, y.shape());
}

void step_grad(const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = full_like(g, 0, g.dtype());
}

void abs_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * sign(x);
}

void square_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * x * 2;
}

void clip_grad(const Tensor& x, const Tensor& g, const Scalar& min, const Scalar& max,
               Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor inside = less_equal(number(min, x), x) & less_equal(x, number(max, x));
  *x_grad = only_where(inside, g);
}

void reciprocal_grad(const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = -g * out * out;
}

void sqrt_grad(const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g / (out * 2);
}

void rsqrt_grad(const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * out * out * out * -0.5;
}

void exp_grad(const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * out;
}

void expm1_grad(const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * (out + 1);
}

void log_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g / x;
}

void log2_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g / (x * std::numbers::ln2);
}

void log10_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g / (x * std::numbers::ln10);
}

void log1p_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g / (x + 1);
}

void sin_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * cos(x);
}

void cos_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = -g * sin(x);
}

void tan_grad(const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * (out * out + 1);
}

void asin_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * rsqrt(1 - x * x);
}

void acos_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = -g * rsqrt(1 - x * x);
}

void atan_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g / (x * x + 1);
}

void sinh_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * cosh(x);
}

void cosh_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * sinh(x);
}

void tanh_grad(const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * (1 - out * out);
}

void erf_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * exp(-(x * x)) * (2 * std::numbers::inv_sqrtpi);
}

void relu_grad(const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = zero_where(equals(out, 0), g);
}

void relu6_grad(const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = only_where((out > 0) & (out < 6), g);
}

void leaky_relu_grad(const Tensor& x, const Tensor& g, double negative_slope, Tensor* x_grad) {
  if (x_grad) *x_grad = where(x > 0, g, g * negative_slope);
}

void elu_grad(const Tensor& x, const Tensor& g, double alpha, Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor positive = x > 0;
  *x_grad = where(positive, g, g * exp(zero_where(positive, x)) * alpha);
}

void gelu_grad(const Tensor& x, const Tensor& g, bool approximate, Tensor* x_grad) {
  if (x_grad) *x_grad = g * (approximate ? approximate_gelu_slope(x) : gelu_slope(x));
}

void sigmoid_grad(const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * out * (1 - out);
}

void log_sigmoid_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * sigmoid(-x);
}

void silu_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor gate = sigmoid(x);
  *x_grad = g * gate * (x * (1 - gate) + 1);
}

void mish_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor gate = tanh(-log_sigmoid(-x));
  *x_grad = g * (gate + x * sigmoid(x) * (1 - gate * gate));
}

void softplus_grad(const Tensor& x, const Tensor& g, double beta, double threshold,
                   Tensor* x_grad) {
  if (x_grad) *x_grad = where(x * beta > threshold, g, g * sigmoid(x * beta));
}

void hardtanh_grad(const Tensor& x, const Tensor& g, double min, double max, Tensor* x_grad) {
  if (x_grad) *x_grad = only_where((x > min) & (x < max), g);
}

void hardsigmoid_grad(const Tensor& out, const Tensor& g, double slope, double, Tensor* x_grad) {
  if (x_grad) *x_grad = only_where((out > 0) & (out < 1), g * slope);
}

void hardswish_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = only_where(x > -3, where(x < 3, g * (x * (1.0 / 3) + 0.5), g));
}

}  // namespace oarlock::composite
