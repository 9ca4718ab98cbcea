// The inner loop of the op `blend`. Call it through OARLOCK_SIMD.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

// Two matrices with a column for each sum.
template <class T>
struct BlendTerms {
  const int64_t* offsets;
  const T* weights;
  int64_t rows;
  int64_t row_stride;
};

// Writes `count` sums of `inner` elements each. Those of a term start at its offset in `x`.
template <Isa isa, class T>
void blend_slices(const T* x, BlendTerms<T> terms, int64_t count, int64_t inner, T* sums);

}  // namespace oarlock::cpu
