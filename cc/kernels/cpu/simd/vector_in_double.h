// For functions of float32 that need more digits on the way than their results have.
#pragma once

#include "cc/kernels/cpu/simd/vector_math.h"

namespace oarlock::cpu {
namespace {

#ifdef OARLOCK_COMPILING_AVX2
// The compiler would take the portable forms through memory, and wait there for its own stores.
inline Vec<double> widened_half(Vec<float> x, int which) {
  return _mm256_cvtps_pd(which == 0 ? _mm256_castps256_ps128(x) : _mm256_extractf128_ps(x, 1));
}

inline Vec<float> narrowed(const Vec<double> (&wide)[2]) {
  return _mm256_setr_m128(_mm256_cvtpd_ps(wide[0]), _mm256_cvtpd_ps(wide[1]));
}
#else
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
#endif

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

// Whether every lane of both is from -2^51 up to 2^51. Doubles divide those without a wrong floor.
inline bool are_exact_as_doubles(Vec<int64_t> x, Vec<int64_t> y) {
  const Vec<int64_t> limit(int64_t{1} << 51);
  return xsimd::all(xsimd::bitwise_cast<uint64_t>((x + limit) | (y + limit)) >> 52 == uint64_t{0});
}

// function(x, y) for such integers, and a result of their range.
template <class Function>
Vec<int64_t> as_whole_doubles(Function function, Vec<int64_t> x, Vec<int64_t> y) {
  const Vec<double> rounder(kRounder<Vec<double>>);
  const auto bits = xsimd::bitwise_cast<int64_t>(rounder);
  const auto real = [&](Vec<int64_t> n) { return xsimd::bitwise_cast<double>(n + bits) - rounder; };
  return xsimd::bitwise_cast<int64_t>(function(real(x), real(y)) + rounder) - bits;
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
