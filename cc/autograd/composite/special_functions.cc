// The gradients of special functions. Those whose terms cancel are worked out in float64.
#include "cc/autograd/composite/rules.h"
#include "cc/composite/common.h"

namespace oarlock::composite {

void bessel_i_grad(const Tensor& x, const Tensor& g, int order, bool scaled, Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor wide = with_dtype(x, DType::FLOAT64);
  Tensor slope = bessel_i(wide, order + 1, scaled);
  if (order > 0) slope = (slope + bessel_i(wide, order - 1, scaled)) * 0.5;
  if (scaled) slope = slope - sign(wide) * bessel_i(wide, order, scaled);
  *x_grad = g * with_dtype_of(g, slope);
}

void digamma_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = g * digamma_derivative(x, 1);
}

void digamma_derivative_grad(const Tensor& x, const Tensor& g, int n, Tensor* x_grad) {
  if (x_grad) *x_grad = g * digamma_derivative(x, n + 1);
}

void incomplete_gamma_grad(const Tensor& x, const Tensor& y, const Tensor& g, bool upper,
                           Tensor* y_grad) {
  if (!y_grad) return;
  const Tensor shape = with_dtype(x, DType::FLOAT64), end = with_dtype(y, DType::FLOAT64);
  // To the power 0, an end of 0 gives 1.
  const Tensor base = replaced(end, isinf(end), 1);
  const Tensor log_power =
      (shape + -1.0) * log(replaced(base, equals(shape, 1) & equals(end, 0), 1));
  const Tensor density = exp(log_power - end - oarlock::lgamma(shape));
  *y_grad = summed_to(g * with_dtype_of(g, upper ? -density : density), y.shape());
}

void frexp_grad(const Tensor& exponent, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = oarlock::ldexp(g, -cast(exponent, DType::INT32));
}

}  // namespace oarlock::composite
