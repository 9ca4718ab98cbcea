// Special functions that are cases of more general ones.
#include <cmath>
#include <numbers>

#include "cc/composite/rows.h"

namespace oarlock::composite {

Tensor i0(const Tensor& x) { return bessel_i(x, 0, /*scaled=*/false); }

Tensor polygamma(const Tensor& x, int n) {
  OARLOCK_CHECK(n >= 0, ValueError, "n must not be negative, got ", n);
  return n == 0 ? oarlock::digamma(x) : digamma_derivative(x, n);
}

Tensor multigammaln(const Tensor& x, int p) {
  OARLOCK_CHECK(p >= 1, ValueError, "p must be at least 1, got ", p);
  Shape first_axis(x.rank() + 1, 1);
  first_axis[0] = p;
  const Tensor halves = reshape(cast(positions(p, x), DType::FLOAT64) * 0.5, first_axis);
  const Tensor terms = oarlock::lgamma(with_dtype(x, DType::FLOAT64) - halves);
  const double constant = p * (p - 1.0) / 4 * std::log(std::numbers::pi);
  return with_dtype(sum(terms, {0}) + constant, floating_type(x.dtype()));
}

Tensor gammainc(const Tensor& x, const Tensor& y) {
  return incomplete_gamma(x, y, /*upper=*/false);
}
Tensor gammaincc(const Tensor& x, const Tensor& y) {
  return incomplete_gamma(x, y, /*upper=*/true);
}

}  // namespace oarlock::composite
