// The sums behind Euclidean and Manhattan distances. Call them through OARLOCK_SIMD.
#pragma once

#include "cc/kernels/cpu/simd/small_gemm.h"

namespace oarlock::cpu {

// The most rows that a call takes.
inline constexpr int64_t kDistanceRows = 8;

// The product c = a b, with the square of each difference, or else its size, in place of each
// product of two elements. The rows of a and b are contiguous, and k > 0. T is float or double.
template <Isa isa, class T>
void distance_sums(const Product<T>& product, bool squares);

}  // namespace oarlock::cpu
