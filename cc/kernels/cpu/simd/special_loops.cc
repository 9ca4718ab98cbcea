// Special functions, from the series and expansions in NIST's Digital Library of Mathematical
// Functions (DLMF), and the transforms of random numbers. Every loop ends after a bounded number of
// steps, whatever the argument. A lane that is done keeps its value while the others go on.
#include <cmath>
#include <iterator>

#include "cc/kernels/cpu/simd/loop_builders.h"
#include "cc/kernels/cpu/simd/vector_functions.h"

namespace oarlock::cpu {
namespace {

using V = Vec<double>;
constexpr double kPi = std::numbers::pi;
constexpr double kEpsilon = 0x1p-53;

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

// Least-squares fits of erfinv(y) / y, in depth = -log(1 - y^2) and, from 5 on, in its root.
Vec<float> inverse_erf(Vec<float> y) {
  using F = Vec<float>;
  static constexpr double kMiddle[] = {
      1.50140936,      0.246640278,     -0.00417738847, -0.00125272523, 0.000218345887,
      -4.97306967e-06, -3.46309307e-06, 4.68266974e-07, 2.32648001e-08, -8.94141411e-09};
  static constexpr double kTail[] = {
      2.83297679,     1.00167509,    0.0094458209,    -0.00763948628,  0.00568204909,
      -0.00358626702, 0.00149881632, -7.87915233e-05, -0.000321171991, 0.000130970294};
  const F depth = -vector_log((F(1) - y) * (F(1) + y));
  const F ratio = select(depth < F(5), polynomial(depth - F(2.5), kMiddle),
                         polynomial(sqrt(depth) - F(3), kTail));
  return y * select(abs(y) == F(1), F(kInfinity<float>), ratio);
}

// 1 plus the terms of a series, each of which is the last times ratio(k), until they are too small
// to count. Lanes that are not `wanted` give 1.
template <class Ratio>
V series_sum(V::batch_bool_type wanted, Ratio ratio) {
  V term(1), total(1);
  for (int k = 1; xsimd::any(wanted); ++k) {
    term *= ratio(k);
    total = select(wanted, total + term, total);
    wanted &= abs(term) > V(kEpsilon) * total;
  }
  return total;
}

// The power series, DLMF 10.25.2, or else the expansion for large x, 10.40.1.
V bessel_of(V x, int order, bool scaled) {
  const V size = abs(x);
  V value = series_sum(size < V(30), [&](int k) { return x * x * V(0.25 / (k * (k + order))); });
  for (int k = 1; k <= order; ++k) value *= size * V(0.5 / k);
  if (scaled) value *= exp_of_nonpositive(-size);
  if (const auto is_large = size >= V(30); xsimd::any(is_large)) {
    const V inverse = V(1) / size;
    const V total = series_sum(is_large, [&](int k) {
      return inverse * V(((2 * k - 1) * (2 * k - 1) - 4 * order * order) / (8.0 * k));
    });
    const V half_growth = scaled ? V(1) : vector_exp(size * V(0.5));
    const V large = total / (V(std::sqrt(2 * kPi)) * sqrt(size)) * half_growth * half_growth;
    value = select(is_large, select(isinf(x), scaled ? V(0) : size, large), value);
  }
  return select(x != x, x, order % 2 != 0 ? with_sign_of(x, value) : value);
}

// The orders 0 and 1, to the digits of a float32.
V fitted_bessel_of(V x, int order, bool scaled) {
  // Fits of the scaled function times sqrt(a + 5) * ((a + 5) / a) ** order, in (a - 5) / (a + 5),
  // by least squares of the relative error against bessel_of at Chebyshev points. That is below
  // 7e-9.
  static constexpr double kFits[2][20] = {
      {0.580407014,     -0.3286081844,  0.292293538,    -0.3065065664,  0.339691417,
       -0.3297105473,   0.1953681989,   0.03386189279,  -0.1502974975,  0.03040782425,
       0.1039520444,    -0.03090734482, -0.07293853446, 0.02000721854,  0.04210611913,
       -0.009987684686, -0.01584031513, 0.003495002367, 0.002763150397, -0.0006144629293},
      {1.037051671,    -1.355005745,  1.394045837,    -1.190710116,    0.7482427595,
       -0.1748522399,  -0.236866845,  0.2170963635,   0.07709944101,   -0.1607754122,
       -0.04860150758, 0.1199663569,  0.04433000582,  -0.08408878447,  -0.03194057572,
       0.04705698711,  0.01383854276, -0.01728760276, -0.002643224764, 0.00298636855}};
  // Beyond this bound, a scaled result rounds to 0.
  const V size = at_most(abs(x), 1e100), inverse = V(1) / (size + V(5));
  V value = polynomial((size - V(5)) * inverse, kFits[order]) * sqrt(inverse);
  if (order == 1) value = with_sign_of(x, value * (size * inverse));
  return scaled ? value : value * vector_exp(size);
}

V whole_power(V base, int exponent) {
  V result = exponent % 2 != 0 ? base : V(1);
  for (exponent /= 2; exponent != 0; exponent /= 2) {
    base *= base;
    if (exponent % 2 != 0) result *= base;
  }
  return result;
}

// n! times the sum over j >= 0 of (x + j) ** -(n + 1), for x > 0. Its tail is by Euler and
// Maclaurin's formula, and its terms are relative to the first, which keeps them in range.
template <class Result>
V sum_of_inverse_powers(V x, int n) {
  const int power = n + 1;
  // The tail's error falls with the 13th power of where it starts.
  const V limit((2 * power + 16) * (kIsFloat32<Result> ? 0.3 : 1));
  V far = x, total(0);
  for (auto is_near = (far < limit) & (x > V(0)); xsimd::any(is_near); is_near &= far < limit) {
    total = select(is_near, total + whole_power(x / far, power), total);
    far = select(is_near, far + V(1), far);
  }
  const V inverse = V(1) / far;
  V tail = far / V(n) + V(0.5), factor = inverse * V(power / 2.0);
  constexpr int kLastOrder = 2 * std::ssize(kBernoulli);
#pragma GCC unroll 6
  for (int k = 2; k <= kLastOrder; k += 2) {
    tail = fma(V(kBernoulli[k / 2 - 1]), factor, tail);
    factor *= inverse * inverse * V((power + k - 1.0) * (power + k) * (1.0 / ((k + 1) * (k + 2))));
  }
  total = (total + whole_power(x / far, power) * tail) / x;
  for (int k = 1; k <= n; ++k) total *= V(k) / x;
  return select(isinf(x), V(0), total);
}

template <class Result>
V polygamma_of(V x, int n) {
  const V sign(n % 2 != 0 ? 1 : -1);
  const V of_positive = sign * sum_of_inverse_powers<Result>(x, n);
  if (xsimd::all(x > V(0))) return of_positive;
  // The negative terms are those of a sum that starts at the smallest and is cut off at x. They may
  // cancel the others, so all need every digit.
  V value = sign * sum_of_inverse_powers<V>(x - floor(x), n) +
            sum_of_inverse_powers<V>(ceil(x) - x, n) - sum_of_inverse_powers<V>(V(1) - x, n);
  value = select(x == floor(x), sign * V(kInfinity<double>), value);
  return select(x > V(0), of_positive, select(isfinite(x), value, V(NAN)));
}

template <class Bits, class X>
X next_after(X from, X to) {
  const X away = xsimd::bitwise_cast<Element<X>>(xsimd::bitwise_cast<Bits>(from) + Bits{1});
  const X back = xsimd::bitwise_cast<Element<X>>(xsimd::bitwise_cast<Bits>(from) - Bits{1});
  const X least(std::numeric_limits<Element<X>>::denorm_min());
  const X moved = select((from < to) == (from > X(0)), away, back);
  const X next = select(from == to, to, select(from == X(0), with_sign_of(to, least), moved));
  return select((from != from) | (to != to), from + to, next);
}

}  // namespace

OARLOCK_LOOP(Loop::inverse_error_function) {
  if (dtype == DType::FLOAT32) {
    return vector_loop(dtype, Types<float>{}, [](Vec<float> y) { return inverse_erf(y); });
  }
  return element_loop(dtype, Types<double>{}, [](double y) { return inverse_erf(y); });
}
OARLOCK_LOOP(Loop::bessel) {
  return float_loop(dtype, []<class X>(X x, X order, X scaled) {
    if (kIsFloat32<X> && order.first() <= 1) {
      return in_double(
          [&](V wide) { return fitted_bessel_of(wide, order.first(), scaled.first() != 0); }, x);
    }
    return in_double([&](V wide) { return bessel_of(wide, order.first(), scaled.first() != 0); },
                     x);
  });
}
OARLOCK_LOOP(Loop::inverse_power_sum) {
  return float_loop(dtype, []<class X>(X x, X n) {
    return in_double([&](V wide) { return polygamma_of<X>(wide, n.first()); }, x);
  });
}
OARLOCK_LOOP(Loop::next_float) {
  return float_loop(dtype, []<class X>(X from, X to) {
    return next_after<std::conditional_t<kIsFloat32<X>, uint32_t, uint64_t>>(from, to);
  });
}

// The next two take numbers that are uniform in [0, 1).
OARLOCK_LOOP(Loop::gaussian_radius) {
  return vector_loop(dtype, Types<double>{},
                     [](V draw) { return sqrt(V(-2) * log_of_normal(V(1) - draw)); });
}
// The logarithm of an exponential time with this rate.
OARLOCK_LOOP(Loop::log_arrival) {
  return vector_loop(dtype, Types<double>{}, [](V draw, V rate) {
    const V time = log_of_normal(at_least(-log_of_normal(V(1) - draw), 0x1p-60));
    const auto is_tiny = rate < V(0x1p-1000);
    const V log_rate = log_of_normal(select(is_tiny, rate * V(0x1p100), rate)) -
                       select(is_tiny, V(100 * std::numbers::ln2), V(0));
    return select(rate == V(0), V(kInfinity<double>), time - log_rate);
  });
}

}  // namespace oarlock::cpu
