// The exponential and the functions built on it, for vectors of float or double.
//
// xsimd's own exp overflows and underflows early, its tanh and erf branch on their lanes, and its
// double erf is off by tens of units in the last place. Activations spend their time here, so these
// versions cover the whole range with no branches.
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
#pragma GCC unroll 32
  for (size_t step = 1; step <= kCount; ++step) {
    const size_t i = kCount - step;
    const V term = constant<V>(c[i]);
    chains[i % 2] = step <= 2 ? term : fma(chains[i % 2], squared, term);
  }
  return fma(chains[1], x, chains[0]);
}

// The same in one chain and one product fewer, for loops that overlap many vectors.
template <class V, size_t kCount>
V by_horners_rule(V x, const double (&c)[kCount]) {
  V total = constant<V>(c[kCount - 1]);
#pragma GCC unroll 32
  for (size_t step = 2; step <= kCount; ++step)
    total = fma(total, x, constant<V>(c[kCount - step]));
  return total;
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

// The power of two whose exponent field is the low bits of `biased`.
template <class V>
V with_exponent_field(V biased) {
  using Bits = std::conditional_t<kIsFloat32<V>, uint32_t, uint64_t>;
  return xsimd::bitwise_cast<Element<V>>(xsimd::bitwise_cast<Bits>(biased)
                                         << (kIsFloat32<V> ? 23 : 52));
}

// 2^n for a whole n within the exponent's range. The lowest, -kExponentBias, gives 0.
template <class V>
V power_of_two(V n) {
  return with_exponent_field(n + constant<V>(kRounder<V> + kExponentBias<V>));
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

// xsimd's logarithms misread subnormal doubles, so those are scaled into the normal range first.
template <class V, class Logarithm>
V log_with(V x, double log_of_two, Logarithm logarithm) {
  if constexpr (kIsFloat32<V>) return logarithm(x);
  const auto tiny = x < constant<V>(0x1p-1022);
  const V scaled = logarithm(select(tiny, x * constant<V>(0x1p54), x));
  return select(tiny, scaled - constant<V>(54 * log_of_two), scaled);
}

template <class V>
V vector_log(V x) {
  return log_with(x, std::numbers::ln2, [](V y) { return xsimd::log(y); });
}
template <class V>
V vector_log2(V x) {
  return log_with(x, 1, [](V y) { return xsimd::log2(y); });
}
template <class V>
V vector_log10(V x) {
  return log_with(x, std::numbers::ln2 / std::numbers::ln10, [](V y) { return xsimd::log10(y); });
}

template <class V>
V vector_log1p(V x) {
  if constexpr (kIsFloat32<V>) {
    // (log1p(r) - r) / r^2 on [-1/4, 1/2], by least squares of the relative error of log1p at
    // Chebyshev points.
    static constexpr double kFit[] = {-0.500000033, 0.33333458,   -0.249998045,
                                      0.199901214,  -0.166540974, 0.14499683,
                                      -0.131233869, 0.102738028,  -0.0433722096};
    const auto bits = [](V value) { return xsimd::bitwise_cast<int32_t>(value); };
    // 1 + x is 2^k (1 + rest). Scaling x and 1 apart keeps the digits that their sum would lose.
    const auto k = (bits(x + V(1)) - bits(V(0.75f))) >> 23;
    const auto scaled = [&](V value) {
      return xsimd::bitwise_cast<float>(bits(value) - (k << 23));
    };
    const V rest = scaled(x) + fms(scaled(V(4)), V(0.25f), V(1));
    const V value = fma(xsimd::to_float(k), constant<V>(std::numbers::ln2),
                        fma(polynomial(rest, kFit), rest * rest, rest));
    const V at_or_below_pole = select(x == V(-1), V(-kInfinity<float>), V(NAN));
    return select(x <= V(-1), at_or_below_pole,
                  select((x < V(kInfinity<float>)) & (x != V(0)), value, x));
  } else {
    return xsimd::log1p(x);
  }
}

// The chance that a standard normal variable exceeds `size`, which is not negative.
template <class V>
V normal_tail(V size) {
  // A Chebyshev fit of tail(a) exp(a^2 / 2) (a + 5) in (a - 5) / (a + 5), for a in [0, 40].
  static constexpr double kScaledTail[] = {
      0.769193049750063,      -0.6653825028900567,     0.49530561596997386,
      -0.31353315667129955,   0.16502036617051113,     -0.06911863870640436,
      0.020795066797416595,   -0.0029933767701593532,  -0.0007978693739469138,
      0.0005448990707733159,  -5.937586780212169e-05,  -4.976288868029808e-05,
      1.6681694446690882e-05, 3.981274923141603e-06,   -2.770264894685992e-06,
      -3.376318795644607e-07, 4.343124300104718e-07,   4.385236079192329e-08,
      -6.65400740125251e-08,  -1.0623937439932971e-08, 7.573702456952603e-09,
      2.2061860857956886e-09};
  size = at_most(size, 40);
  const V five = constant<V>(5);
  const V inverse = constant<V>(1) / (size + five);
  return polynomial((size - five) * inverse, kScaledTail) * inverse *
         exp_of_nonpositive(size * size * constant<V>(-0.5));
}

// The first half of normal_cdf's work: the tail beyond abs(x) or, in float32, its log2.
template <class V>
V start_of_normal_cdf(V x) {
  if constexpr (kIsFloat32<V>) {
    // A minimax fit of (log2(tail(a)) + 1) / a, which goes on falling beyond its range of [0, 7].
    static constexpr double kLogTail[] = {-1.15111194,    -0.459135711,    -0.0527450576,
                                          0.00744795577,  -0.000440226377, -6.02004326e-05,
                                          1.33229383e-05, -7.3523663e-07};
    // At this bound the result rounds to -kExponentBias, whose power is 0.
    const V size = at_most(abs(x), 11.6);
    return fms(by_horners_rule(size, kLogTail), size, constant<V>(1));
  } else {
    return normal_tail(abs(x));
  }
}

template <class V>
V normal_cdf_from(V start, V x) {
  V tail = start;
  if constexpr (kIsFloat32<V>) {
    // A minimax fit of (2^r - 1) / r on [-1/2, 1/2].
    static constexpr double kExp2[] = {0.693146978, 0.24022242, 0.0555073376, 0.00967151798,
                                       0.00132647423};
    const V rounder = constant<V>(kRounder<V> + kExponentBias<V>), biased = start + rounder;
    const V rest = start - (biased - rounder);
    tail = fma(by_horners_rule(rest, kExp2), rest, constant<V>(1)) * with_exponent_field(biased);
  }
  return select(x < constant<V>(0), tail, constant<V>(1) - tail);
}

template <class V>
V normal_cdf(V x) {
  return normal_cdf_from(start_of_normal_cdf(x), x);
}

template <class V>
V vector_erf(V x) {
  if constexpr (kIsFloat32<V>) return xsimd::erf(x);
  static constexpr double kTaylor[] = {1.,
                                       -1. / 3,
                                       1. / 10,
                                       -1. / 42,
                                       1. / 216,
                                       -1. / 1320,
                                       1. / 9360,
                                       -1. / 75600,
                                       1. / 685440,
                                       -1. / 6894720,
                                       1. / 76204800,
                                       -1. / 918086400,
                                       1. / 11975040000,
                                       -1. / 168129561600};
  const V size = abs(x);
  const V near_zero = size * constant<V>(2 * std::numbers::inv_sqrtpi) * polynomial(x * x, kTaylor);
  const V tail = normal_tail(size * constant<V>(std::numbers::sqrt2));
  return select(size < constant<V>(0.625), near_zero, constant<V>(1) - (tail + tail)) |
         (x & constant<V>(-0.0));
}

}  // namespace
}  // namespace oarlock::cpu
