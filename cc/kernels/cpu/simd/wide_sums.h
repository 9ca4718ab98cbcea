// Elements of float or double as vectors of double, for sums that should not round.
#pragma once

#include <type_traits>

#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

using Wide = Vec<double>;

// V is Wide or double.
template <class V = Wide, class T>
V load_wide(const T* from) {
  if constexpr (std::is_same_v<V, double>) {
    return *from;
  } else {
#ifdef OARLOCK_COMPILING_AVX2
    if constexpr (std::is_same_v<T, float>) return _mm256_cvtps_pd(_mm_loadu_ps(from));
#endif
    return Wide::load_unaligned(from);
  }
}

template <class T>
void store_wide(T* to, Wide value) {
#ifdef OARLOCK_COMPILING_AVX2
  if constexpr (std::is_same_v<T, float>) return _mm_storeu_ps(to, _mm256_cvtpd_ps(value));
#endif
  value.store_unaligned(to);
}

}  // namespace
}  // namespace oarlock::cpu
