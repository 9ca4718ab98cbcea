// The regularized incomplete gamma functions, from NIST's Digital Library of Mathematical Functions
// (DLMF). Every loop ends after a bounded number of steps. A lane that is done keeps its value.
#include <limits>
#include <numbers>

#include "cc/kernels/cpu/simd/loop_builders.h"
#include "cc/kernels/cpu/simd/vector_functions.h"

namespace oarlock::cpu {
namespace {

using V = Vec<double>;
using Mask = V::batch_bool_type;
constexpr double kEpsilon = 0x1p-53;
// From this shape on, Stirling's series is exact to rounding.
constexpr double kStirlingShape = 15;
constexpr double kTemmeShape = 1e6;

// x - a - a log(x / a), which is not negative, without the rounding errors of its large terms.
[[gnu::noinline, gnu::flatten]] V deviance(V a, V x) {
  const V excess = (x - a) / a;
  return a * (excess - select(excess > V(-0.5), vector_log1p(excess), vector_log(x / a)));
}

V root_of_two_pi_times(V a) { return sqrt(V(2 * std::numbers::pi) * a); }

// 1 / gamma(a + 1), for an `a` from 0 up to kStirlingShape.
V inverse_factorial(V a) {
  // The Taylor series of 1 / gamma(1 + r): the exponential of DLMF 5.7.3, expanded with 50 digits.
  static constexpr double kTaylor[] = {1,
                                       0.5772156649015329,
                                       -0.6558780715202539,
                                       -0.04200263503409524,
                                       0.16653861138229148,
                                       -0.04219773455554433,
                                       -0.009621971527876973,
                                       0.0072189432466631,
                                       -0.0011651675918590652,
                                       -0.00021524167411495098,
                                       0.0001280502823881162,
                                       -2.013485478078824e-05,
                                       -1.2504934821426706e-06,
                                       1.133027231981696e-06,
                                       -2.056338416977607e-07,
                                       6.116095104481416e-09,
                                       5.002007644469223e-09,
                                       -1.18127457048702e-09,
                                       1.0434267116911005e-10,
                                       7.782263439905071e-12};
  V passed(1);
  for (Mask is_far = a > V(0.5); xsimd::any(is_far); is_far = a > V(0.5)) {
    passed = select(is_far, passed * a, passed);
    a = select(is_far, a - V(1), a);
  }
  return polynomial(a, kTaylor) / passed;
}

// x ** a * exp(-x) / gamma(a + 1).
V poisson_term(V a, V x) {
  const Mask is_large = a >= V(kStirlingShape);
  V logarithm = a * vector_log(x) - x, factor = inverse_factorial(select(is_large, V(0), a));
  if (xsimd::any(is_large)) {
    logarithm = select(is_large, -deviance(a, x) - stirling_correction(V(1) / a), logarithm);
    factor = select(is_large, V(1) / root_of_two_pi_times(a), factor);
  }
  return vector_exp(logarithm) * factor;
}

// The lower function over poisson_term, by DLMF 8.11.4, for x < a + 1.
V lower_series(V a, V x, Mask wanted) {
  V term(1), total(1);
  for (V k(1); xsimd::any(wanted); k += V(1)) {
    term *= x / (a + k);
    total = select(wanted, total + term, total);
    wanted &= term > V(kEpsilon) * total;
  }
  return total;
}

// The upper one likewise: Legendre's continued fraction by Lentz's method, for x >= a + 1.
V upper_fraction(V a, V x, Mask wanted) {
  V denominator = x + V(1) - a, value = denominator, above = value, below(0);
  for (int k = 1; k < 10000 && xsimd::any(wanted); ++k) {
    const V numerator = V(k) * (a - V(k));
    denominator += V(2);
    above = denominator + numerator / above;
    below = V(1) / (denominator + numerator * below);
    value = select(wanted, value * (above * below), value);
    wanted &= abs(above * below - V(1)) > V(2 * kEpsilon);
  }
  return a / value;
}

// Temme's expansion, DLMF 8.12.3 and 8.12.4. Above kTemmeShape, the correction underflows unless
// eta is small, so the first terms of its coefficients suffice.
V share_of_large(V a, V x, bool upper) {
  static constexpr double kFirst[] = {-1.0 / 3, 1.0 / 12, -2.0 / 135, 1.0 / 864};
  static constexpr double kSecond[] = {-1.0 / 540, -1.0 / 288};
  const V exponent = at_least(deviance(a, x), 0), side(upper ? 1 : -1);
  const V z = with_sign_of(x - a, abs(sqrt(exponent + exponent)));
  const V eta = at_least(at_most(z / sqrt(a), 1), -1);
  const V correction = polynomial(eta, kFirst) + polynomial(eta, kSecond) / a;
  return normal_cdf(-side * z) +
         side * vector_exp(-exponent) / root_of_two_pi_times(a) * correction;
}

// Neither argument is negative.
[[gnu::noinline, gnu::flatten]] V share_of(V a, V x, bool upper) {
  const Mask is_all_below = (a == V(0)) | isinf(x), is_all_above = (x == V(0)) | isinf(a);
  const Mask is_undefined = isnan(a + x) | (is_all_below & is_all_above);
  const Mask is_large = a > V(kTemmeShape), finds_upper = x >= a + V(1);
  const V term = poisson_term(a, x);
  const Mask is_summed = ~(is_all_below | is_all_above | is_large) & (term > V(0));
  const V ratio = select(finds_upper, upper_fraction(a, x, is_summed & finds_upper),
                         lower_series(a, x, is_summed & ~finds_upper));
  const V found = select(is_summed, at_most(term * ratio, 1), V(0));
  V share = select(upper ? finds_upper : ~finds_upper, found, V(1) - found);
  if (xsimd::any(is_large)) share = select(is_large, share_of_large(a, x, upper), share);
  share = select(is_all_below, V(upper ? 0 : 1), select(is_all_above, V(upper ? 1 : 0), share));
  return select(is_undefined, V(std::numeric_limits<double>::quiet_NaN()), share);
}

}  // namespace

OARLOCK_LOOP(Loop::gamma_share) {
  return float_loop(dtype, [](auto a, auto x, auto upper) {
    return in_double([&](V shape, V end) { return share_of(shape, end, upper.first() != 0); }, a,
                     x);
  });
}

}  // namespace oarlock::cpu
