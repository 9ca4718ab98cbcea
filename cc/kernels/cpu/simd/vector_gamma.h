// The logarithm of the gamma function and its derivatives, by their asymptotic series.
#pragma once

#include <cmath>

#include "cc/kernels/cpu/simd/bernoulli.h"
#include "cc/kernels/cpu/simd/vector_in_double.h"

namespace oarlock::cpu {
namespace {

// From this argument on, the series of lgamma and digamma are exact to rounding.
constexpr int kGammaShift = 12;

// An argument moved to where the series hold: to 1 - x if it is negative, and then up.
struct MovedArgument {
  using V = Vec<double>;

  explicit MovedArgument(V x)
      : mirrored(select(x < V(0), V(1) - x, x)),
        is_shifted(mirrored < V(kGammaShift)),
        shifted(select(is_shifted, mirrored + V(kGammaShift), mirrored)),
        angle((x - nearbyint(x)) * V(std::numbers::pi)) {}

  // The sum over n = 2, 4, ... of Bn / (divisor(n) * shifted ** (n - 2)).
  template <class Divisor>
  static V series(V inverse, Divisor divisor) {
    V total(0);
#pragma GCC unroll 6
    for (int term = std::size(kBernoulli); term > 0; --term) {
      total = fma(total, inverse * inverse, V(kBernoulli[term - 1] / divisor(2 * term)));
    }
    return total;
  }

  V mirrored;
  V::batch_bool_type is_shifted;
  V shifted;
  V angle;  // pi * x, less whole half turns.
};

// The terms of Stirling's series that fall with x, given 1 / x.
inline Vec<double> stirling_correction(Vec<double> inverse) {
  return inverse * MovedArgument::series(inverse, [](int n) { return n * (n - 1); });
}

// The whole series, given log(x) and 1 / x.
inline Vec<double> lgamma_by_series(Vec<double> x, Vec<double> log, Vec<double> inverse) {
  using V = Vec<double>;
  constexpr double kLogOfRootTwoPi = 0.9189385332046727;
  return (x - V(0.5)) * log - x + V(kLogOfRootTwoPi) + stirling_correction(inverse);
}

inline Vec<double> lgamma_of_doubles(Vec<double> x) {
  using V = Vec<double>;
  const MovedArgument at(x);
  const V z = at.shifted, inverse = V(1) / z;
  // The product of mirrored + step, with the steps paired from both ends.
  const V outermost = at.mirrored * (at.mirrored + V(kGammaShift - 1));
  V passed = outermost;
#pragma GCC unroll 6
  for (int step = 1; step < kGammaShift / 2; ++step) {
    passed *= outermost + V(step * (kGammaShift - 1 - step));
  }
  passed = select(at.is_shifted, passed, V(1));
  const auto is_tiny = passed < V(std::numeric_limits<double>::min());
  V log_passed = log_of_normal(passed);
  if (xsimd::any(is_tiny)) log_passed = select(is_tiny, vector_log(passed), log_passed);
  V value = lgamma_by_series(z, log_of_normal(z), inverse) - log_passed;
  value = select((at.mirrored == V(1)) | (at.mirrored == V(2)), V(0), value);
  if (xsimd::any(x < V(0))) {
    const V reflected = -vector_log(abs(sin(at.angle)) * V(std::numbers::inv_pi)) - value;
    value = select(x < V(0), select(at.angle == V(0), V(kInfinity<double>), reflected), value);
  }
  return select(isfinite(x), value, abs(x));
}

// To the digits of a float32, for a positive and finite x. It takes one logarithm at most.
inline Vec<double> fitted_lgamma(Vec<double> x) {
  using V = Vec<double>;
  // lgamma(y) / ((y - 1) (y - 2)) in (y - 3) / (y + 3), for y in [1, 8], by least squares of the
  // relative error at Chebyshev points. That is below 2e-9.
  static constexpr double kFit[] = {
      0.3465735906,    -0.35080931182,  0.1225563022,    -0.12384971667, 0.078713125899,
      -0.078803844514, 0.058924290515,  -0.058145561504, 0.050174036086, -0.053490615847,
      0.025263203974,  -0.010127784095, 0.074442210483,  -0.096057959024};
  const auto is_small = x<V(1), is_large = x> V(8);
  const V above_one = select(is_small, x, x - V(1));
  const V inverse = V(1) / select(is_large, x, above_one + V(4));
  // Adding 0 makes the zeros at 1 and 2 positive.
  const V middle =
      fma(above_one * (above_one - V(1)), polynomial((above_one - V(2)) * inverse, kFit), V(0));
  if (xsimd::none(is_small | is_large)) return middle;
  const V log = log_of_normal<7>(x);
  return select(is_large, lgamma_by_series(x, log, inverse),
                select(is_small, middle - log, middle));
}

inline Vec<double> digamma_of_doubles(Vec<double> x) {
  using V = Vec<double>;
  const MovedArgument at(x);
  const V z = at.shifted, inverse = V(1) / z;
  // The sum of 1 / (mirrored + step), as one fraction. The first term stays apart: the sign of a
  // zero chooses the side of the pole.
  V above(0), below(1);
#pragma GCC unroll 12
  for (int step = 1; step < kGammaShift; ++step) {
    above = fma(above, at.mirrored + V(step), below);
    below *= at.mirrored + V(step);
  }
  const V passed = select(at.is_shifted, above / below + V(1) / at.mirrored, V(0));
  V value = select(isfinite(z), log_of_normal(z), z) - passed -
            inverse * fma(inverse, at.series(inverse, [](int n) { return n; }), V(0.5));
  if (xsimd::any(x < V(0))) {
    const auto [sine, cosine] = sincos(at.angle);
    const V reflected = value - cosine / sine * V(std::numbers::pi);
    value = select(x < V(0), select(at.angle == V(0), V(NAN), reflected), value);
  }
  return value;
}

template <class V>
V vector_lgamma(V x) {
  const auto general = [](auto wide) { return lgamma_of_doubles(wide); };
  if constexpr (kIsFloat32<V>) {
    const auto is_fitted = (x > V(0)) & (x < V(kInfinity<float>));
    const V fitted = in_double([](auto wide) { return fitted_lgamma(wide); }, x);
    return xsimd::all(is_fitted) ? fitted : select(is_fitted, fitted, in_double(general, x));
  } else {
    return general(x);
  }
}
template <class V>
V vector_digamma(V x) {
  return in_double([](auto wide) { return digamma_of_doubles(wide); }, x);
}

}  // namespace
}  // namespace oarlock::cpu
