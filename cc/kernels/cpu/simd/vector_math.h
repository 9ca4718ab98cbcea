// The exponential and the functions built on it, for vectors of float or double.
//
// xsimd's own exp overflows and underflows early, and its tanh and erf branch on their lanes.
// Activations spend their time here, so these versions cover the whole range with no branches.
#pragma once

#include <cstddef>
#include <numbers>

#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

// c[0] + c[1] x + ... The even and odd powers are separate chains, which halves the latency.
template <class V, size_t kCount>
V polynomial(V x, const double (&c)[kCount]) {
  const V squared = x * x;
  V chains[2];
#pragma GCC unroll 16
  for (size_t step = 1; step <= kCount; ++step) {
    const size_t i = kCount - step;
    const V term = constant<V>(c[i]);
    chains[i % 2] = step <= 2 ? term : fma(chains[i % 2], squared, term);
  }
  return fma(chains[1], x, chains[0]);
}

// Adding this rounds a small number to an integer, and leaves that in the low bits.
template <class V>
constexpr double kRounder = kIsFloat32<V> ? 0x1.8p23 : 0x1.8p52;
template <class V>
constexpr double kExponentBias = kIsFloat32<V> ? 127 : 1023;

template <class V>
V nearest_integer_to_product(V x, double factor) {
  const V rounder = constant<V>(kRounder<V>);
  return fma(x, constant<V>(factor), rounder) - rounder;
}

// 2^n for a whole n within the exponent's range. The lowest, -kExponentBias, gives 0.
template <class V>
V power_of_two(V n) {
  using Bits = std::conditional_t<kIsFloat32<V>, uint32_t, uint64_t>;
  const auto biased = xsimd::bitwise_cast<Bits>(n + constant<V>(kRounder<V> + kExponentBias<V>));
  return xsimd::bitwise_cast<Element<V>>(biased << (kIsFloat32<V> ? 23 : 52));
}

// exp(x) = 2^exponent * (1 + excess), with the excess accurate even when it is tiny.
template <class V>
struct SplitExp {
  explicit SplitExp(V x) : exponent(nearest_integer_to_product(x, std::numbers::log2e)) {
    // ln 2 in two parts, of which the first is short enough for its product to be exact.
    constexpr double kHigh = kIsFloat32<V> ? 0x1.62e4p-1 : 0x1.62e42feep-1;
    constexpr double kLow = kIsFloat32<V> ? 1.4286068203094173e-6 : 1.9082149292705877e-10;
    const V rest = fnma(exponent, constant<V>(kLow), fnma(exponent, constant<V>(kHigh), x));
    // (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2: a minimax fit, and the Taylor series.
    static constexpr double kFloat32[] = {0.499999982, 0.166665436, 0.0416671998, 0.00836652225,
                                          0.00138825297};
    static constexpr double kFloat64[] = {
        1. / 2,     1. / 6,      1. / 24,      1. / 120,      1. / 720,       1. / 5040,
        1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
    const V series = kIsFloat32<V> ? polynomial(rest, kFloat32) : polynomial(rest, kFloat64);
    excess = fma(series, rest * rest, rest);
  }

  V exponent;
  V excess;
};

template <class V>
V clamp_below_overflow(V x) {
  return at_most(x, kIsFloat32<V> ? 89 : 710);
}

template <class V>
V vector_exp(V x) {
  const SplitExp<V> split(at_least(clamp_below_overflow(x), kIsFloat32<V> ? -104 : -746));
  // Scaling in two steps reaches the subnormal and the largest results.
  const V half = nearest_integer_to_product(split.exponent, 0.5);
  const V scale = power_of_two(half);
  return fma(split.excess, scale, scale) * power_of_two(split.exponent - half);
}

// A quicker exp for x <= 0, which gives 0 for most subnormal results.
template <class V>
V exp_of_nonpositive(V x) {
  const SplitExp<V> split(at_least(x, -kExponentBias<V> * std::numbers::ln2));
  const V scale = power_of_two(split.exponent);
  return fma(split.excess, scale, scale);
}

template <class V>
V vector_expm1(V x) {
  const SplitExp<V> split(at_least(clamp_below_overflow(x), -40));
  const V half_scale = power_of_two(split.exponent - constant<V>(1));
  const V half = fma(split.excess, half_scale, half_scale - constant<V>(0.5));
  return half + half;
}

template <class V>
V vector_tanh(V x) {
  const V size = at_most(abs(x), 20);
  const SplitExp<V> split(size + size);
  const V scale = power_of_two(split.exponent);
  const V grown = fma(split.excess, scale, scale - constant<V>(1));
  return (grown / (grown + constant<V>(2))) | (x & constant<V>(-0.0));
}

template <class V>
V vector_sigmoid(V x) {
  const V one = constant<V>(1);
  const V small = exp_of_nonpositive(-abs(x));
  return select(x < constant<V>(0), small, one) / (one + small);
}

// log(1 + exp(x))
template <class V>
V vector_softplus(V x) {
  return at_least(x, 0) + xsimd::log1p(exp_of_nonpositive(-abs(x)));
}

// With e = exp(x), tanh(log(1 + e)) is e (e + 2) / (e (e + 2) + 2).
template <class V>
V tanh_of_softplus(V x) {
  const V two = constant<V>(2);
  const V grown = vector_exp(at_most(x, 20));
  const V numerator = grown * (grown + two);
  return numerator / (numerator + two);
}

// The standard normal distribution function.
template <class V>
V normal_cdf(V x) {
  if constexpr (kIsFloat32<V>) {
    // Minimax fits of (log2(cdf(-a)) + 1) / a, which goes on falling beyond its range of [0, 7],
    // and of (2^r - 1) / r on [-1/2, 1/2].
    static constexpr double kLogTail[] = {-1.15111194,    -0.459135711,    -0.0527450576,
                                          0.00744795577,  -0.000440226377, -6.02004326e-05,
                                          1.33229383e-05, -7.3523663e-07};
    static constexpr double kExp2[] = {0.693146978, 0.24022242, 0.0555073376, 0.00967151798,
                                       0.00132647423};
    const V one = constant<V>(1);
    const V size = at_most(abs(x), 14);
    const V log_tail = at_least(fms(polynomial(size, kLogTail), size, one), -kExponentBias<V>);
    const V exponent = (log_tail + constant<V>(kRounder<V>)) - constant<V>(kRounder<V>);
    const V rest = log_tail - exponent;
    const V tail = fma(polynomial(rest, kExp2), rest, one) * power_of_two(exponent);
    return select(x < constant<V>(0), tail, one - tail);
  } else {
    const V half = constant<V>(0.5);
    return fma(xsimd::erf(x * constant<V>(1 / std::numbers::sqrt2)), half, half);
  }
}

// The tanh approximation of gelu is x * sigmoid(x * (kGeluLinear + kGeluCubic * x^2)).
constexpr double kGeluLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluCubic = 0.044715 * kGeluLinear;

template <class V>
V approximate_normal_cdf(V x) {
  return vector_sigmoid(x * fma(x * x, constant<V>(kGeluCubic), constant<V>(kGeluLinear)));
}

}  // namespace
}  // namespace oarlock::cpu
