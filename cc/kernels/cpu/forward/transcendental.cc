// Special functions, from the series and expansions in NIST's Digital Library of Mathematical
// Functions (DLMF). Every loop ends after a bounded number of steps, whatever the argument.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "cc/kernels/cpu/common/one_by_one.h"

namespace oarlock::cpu {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kEpsilon = 0x1p-53;
// B2, B4, ..., B12.
constexpr std::array kBernoulli = {1.0 / 6,   -1.0 / 30, 1.0 / 42,
                                   -1.0 / 30, 5.0 / 66,  -691.0 / 2730};

// Winitzki's approximation has about three digits, and each step of Halley's method triples them.
double inverse_erf(double y) {
  const double size = std::abs(y);
  if (!(size < 1)) return size == 1 ? y * INFINITY : NAN;
  constexpr double kFit = 0.147;
  const double log_rest = std::log1p(-size) + std::log1p(size);
  const double middle = 2 / (kPi * kFit) + log_rest / 2;
  double x = size < 0.01 ? size : std::sqrt(std::sqrt(middle * middle - log_rest / kFit) - middle);
  for (int round = 0; round < 3; ++round) {
    const double excess = size < 0.5 ? std::erf(x) - size : (1 - size) - std::erfc(x);
    const double step = excess * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi);
    x -= step / (1 + x * step);
  }
  return std::copysign(x, y);
}

// For x >= 0: the power series, DLMF 10.25.2, or else the expansion for large x, 10.40.1.
double bessel_of_size(double x, int order, bool scaled) {
  double term = 1, total = 1;
  if (x < 30) {
    for (int k = 1; term > kEpsilon * total; ++k) total += term *= x * x / (4 * k * (k + order));
    for (int k = 1; k <= order; ++k) total *= x / (2 * k);
    return scaled ? total * std::exp(-x) : total;
  }
  if (std::isinf(x)) return scaled ? 0 : x;
  for (int k = 1; std::abs(term) > kEpsilon * total; ++k) {
    total += term *= ((2 * k - 1) * (2 * k - 1) - 4 * order * order) / (8.0 * k) / x;
  }
  total /= std::sqrt(2 * kPi) * std::sqrt(x);
  const double half_growth = scaled ? 1 : std::exp(x / 2);
  return total * half_growth * half_growth;
}

// n! times the sum over j >= 0 of (x + j) ** -(n + 1), for x > 0. Its tail is by Euler and
// Maclaurin's formula, and its terms are relative to the first, which keeps them in range.
double sum_of_inverse_powers(double x, int n) {
  if (std::isinf(x)) return 0;
  const int power = n + 1;
  double far = x, total = 0;
  for (; far < 2 * power + 16; ++far) total += std::pow(x / far, power);
  double tail = far / n + 0.5, factor = power / (2 * far);
  for (int k = 2; const double bernoulli : kBernoulli) {
    tail += bernoulli * factor;
    factor *= (power + k - 1) * (power + k) / ((k + 1) * (k + 2) * far * far);
    k += 2;
  }
  total = (total + std::pow(x / far, power) * tail) / x;
  for (int k = 1; k <= n; ++k) total *= k / x;
  return total;
}

double polygamma_of(double x, int n) {
  const double sign = n % 2 != 0 ? 1 : -1;
  if (x > 0) return sign * sum_of_inverse_powers(x, n);
  if (!std::isfinite(x)) return NAN;
  if (x == std::floor(x)) return sign * INFINITY;
  // The negative terms are those of a sum that starts at the smallest and is cut off at x.
  return sign * sum_of_inverse_powers(x - std::floor(x), n) +
         sum_of_inverse_powers(std::ceil(x) - x, n) - sum_of_inverse_powers(1 - x, n);
}

// x - a - a log(x / a), which is not negative, without the rounding errors of its large terms.
double deviance(double a, double x) {
  const double excess = (x - a) / a;
  return a * (excess - (excess > -0.5 ? std::log1p(excess) : std::log(x / a)));
}

// x ** a * exp(-x) / gamma(a + 1).
double poisson_term(double a, double x) {
  if (a < 15) return std::exp(a * std::log(x) - x) / std::tgamma(a + 1);
  double stirling = 0;
  for (int k = 2 * kBernoulli.size(); k > 0; k -= 2) {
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
  one_by_one<double>(*out, [](int64_t, double value) { return inverse_erf(value); }, x);
}

void bessel_i(const Tensor& x, int order, bool scaled, Tensor* out) {
  const auto bessel = [=](int64_t, double value) {
    const double of_size = bessel_of_size(std::abs(value), order, scaled);
    return order % 2 != 0 ? std::copysign(of_size, value) : of_size;
  };
  one_by_one<double>(*out, bessel, x);
}

void digamma_derivative(const Tensor& x, int n, Tensor* out) {
  one_by_one<double>(*out, [=](int64_t, double value) { return polygamma_of(value, n); }, x);
}

void incomplete_gamma(const Tensor& x, const Tensor& y, bool upper, Tensor* out) {
  one_by_one<double>(
      *out, [=](int64_t, double a, double end) { return incomplete_gamma_of(a, end, upper); }, x,
      y);
}

}  // namespace oarlock::cpu
