// For functions of float32 that need more digits on the way than their results have.
#pragma once

#include "cc/kernels/cpu/simd/vector_math.h"

namespace oarlock::cpu {
namespace {

using HalfOfFloats [[gnu::vector_size(sizeof(Vec<float>) / 2)]] = float;

inline Vec<double> widened_half(Vec<float> x, int which) {
  HalfOfFloats halves[2];
  std::memcpy(halves, &x.data, sizeof halves);
  return __builtin_convertvector(halves[which], Vec<double>::register_type);
}

inline Vec<float> narrowed(const Vec<double> (&wide)[2]) {
  const HalfOfFloats halves[] = {__builtin_convertvector(wide[0].data, HalfOfFloats),
                                 __builtin_convertvector(wide[1].data, HalfOfFloats)};
  Vec<float> x;
  std::memcpy(&x.data, halves, sizeof halves);
  return x;
}

// function(x, others...), worked out on vectors of double.
template <class Function, class V, class... Others>
V in_double(Function function, V x, Others... others) {
  if constexpr (kIsFloat32<V>) {
    return narrowed({function(widened_half(x, 0), widened_half(others, 0)...),
                     function(widened_half(x, 1), widened_half(others, 1)...)});
  } else {
    return function(x, others...);
  }
}

// A quicker logarithm, for doubles that are positive, normal and finite. Each term gives five bits.
template <size_t kTerms = 10>
Vec<double> log_of_normal(Vec<double> x) {
  using V = Vec<double>;
  const auto bits = [](V value) { return xsimd::bitwise_cast<uint64_t>(value); };
  // x is 2^exponent times a number from sqrt(1/2) to sqrt(2).
  const auto biased = (bits(x) + (bits(V(1)) - bits(V(std::numbers::sqrt2 / 2)))) >> 52;
  const V exponent = xsimd::bitwise_cast<double>(biased | bits(V(0x1p52))) - V(0x1p52 + 1023);
  const V rest = xsimd::bitwise_cast<double>(bits(x) - (biased << 52) + bits(V(1)));
  // log(rest) is 2 atanh(ratio).
  const V ratio = (rest - V(1)) / (rest + V(1));
  double series[kTerms];
#pragma GCC unroll 10
  for (size_t k = 0; k < kTerms; ++k) series[k] = 2.0 / (2 * k + 1);
  return fma(exponent, V(std::numbers::ln2), ratio * polynomial(ratio * ratio, series));
}

}  // namespace
}  // namespace oarlock::cpu
