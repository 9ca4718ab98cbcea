// Special functions, from the series and expansions in NIST's Digital Library of Mathematical
// Functions (DLMF). Every loop ends after a bounded number of steps, whatever the argument.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/one_by_one.h"
#include "cc/kernels/cpu/simd/bernoulli.h"

namespace oarlock::cpu {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kEpsilon = 0x1p-53;

// x - a - a log(x / a), which is not negative, without the rounding errors of its large terms.
double deviance(double a, double x) {
  const double excess = (x - a) / a;
  return a * (excess - (excess > -0.5 ? std::log1p(excess) : std::log(x / a)));
}

// x ** a * exp(-x) / gamma(a + 1).
double poisson_term(double a, double x) {
  if (a < 15) return std::exp(a * std::log(x) - x) / std::tgamma(a + 1);
  double stirling = 0;
  for (int k = 2 * std::size(kBernoulli); k > 0; k -= 2) {
    stirling = stirling / (a * a) + kBernoulli[k / 2 - 1] / (k * (k - 1));
  }
  return std::exp(-deviance(a, x) - stirling / a) / std::sqrt(2 * kPi * a);
}

// DLMF 8.11.4, for x < a + 1.
double lower_gamma_by_series(double a, double x) {
  double term = 1, total = 1;
  for (int k = 1; term > kEpsilon * total; ++k) total += term *= x / (a + k);
  return poisson_term(a, x) * total;
}

// Legendre's continued fraction by Lentz's method, for x >= a + 1.
double upper_gamma_by_fraction(double a, double x) {
  const double factor = a * poisson_term(a, x);
  if (factor == 0) return 0;
  double denominator = x + 1 - a, value = denominator, above = value, below = 0, change = 0;
  for (int k = 1; k < 10000 && std::abs(change - 1) > 2 * kEpsilon; ++k) {
    denominator += 2;
    above = denominator + k * (a - k) / above;
    below = 1 / (denominator + k * (a - k) * below);
    value *= change = above * below;
  }
  return factor / value;
}

// Temme's expansion, DLMF 8.12.3 and 8.12.4. For a above a million, the correction underflows
// unless eta is small, so the first terms of its coefficients suffice.
double incomplete_gamma_of_large(double a, double x, bool upper) {
  const double exponent = std::max(deviance(a, x), 0.0), side = upper ? 1 : -1;
  const double z = std::copysign(std::sqrt(exponent), x - a);
  const double eta = std::clamp(z * std::sqrt(2 / a), -1.0, 1.0);
  const double first = -1.0 / 3 + eta * (1.0 / 12 + eta * (-2.0 / 135 + eta / 864));
  const double second = -1.0 / 540 - eta / 288;
  return std::erfc(side * z) / 2 +
         side * std::exp(-exponent) / std::sqrt(2 * kPi * a) * (first + second / a);
}

double incomplete_gamma_of(double a, double x, bool upper) {
  OARLOCK_CHECK(!(a < 0 || x < 0), ValueError, "x and y must not be negative, got ", a, " and ", x);
  const bool is_all_below = a == 0 || std::isinf(x), is_all_above = x == 0 || std::isinf(a);
  if (std::isnan(a + x) || (is_all_below && is_all_above)) return NAN;
  if (is_all_below || is_all_above) return upper ? is_all_above : is_all_below;
  if (a > 1e6) return incomplete_gamma_of_large(a, x, upper);
  const bool finds_upper = x >= a + 1;
  const double found = finds_upper ? upper_gamma_by_fraction(a, x) : lower_gamma_by_series(a, x);
  return std::clamp(finds_upper == upper ? found : 1 - found, 0.0, 1.0);
}

}  // namespace

void erfinv(const Tensor& x, Tensor* out) {
  map<Loop::inverse_error_function>({x}, *out, Grain::kCostly);
}

void bessel_i(const Tensor& x, int order, bool scaled, Tensor* out) {
  map<Loop::bessel>({x, order, scaled}, *out, Grain::kCostly);
}

void digamma_derivative(const Tensor& x, int n, Tensor* out) {
  map<Loop::inverse_power_sum>({x, n}, *out, Grain::kCostly);
}

void incomplete_gamma(const Tensor& x, const Tensor& y, bool upper, Tensor* out) {
  one_by_one<double>(
      *out, [=](int64_t, double a, double end) { return incomplete_gamma_of(a, end, upper); }, x,
      y);
}

}  // namespace oarlock::cpu
