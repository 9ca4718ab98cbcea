// Products of a few rows with a weight that is in the cache. Call them through OARLOCK_SIMD. T is
// float or double.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/small_gemm.h"

namespace oarlock::cpu {

// A panel is the columns of a matrix that fill a cache line.
template <class T>
inline constexpr int64_t kPanelColumns = 64 / sizeof(T);

// c = a b + start, where a is m x k and b is k x n. The rows of all four are contiguous, those of b
// within each panel.
template <class T>
struct PanelProduct {
  int64_t m;
  int64_t n;
  int64_t k;
  const T* a;
  int64_t a_stride;
  const T* b;
  int64_t b_stride;
  int64_t panel_stride;
  T* c;
  int64_t c_stride;
  const T* start;  // May be null, or c.
  int64_t start_stride;
};

template <Isa isa, class T>
void multiply_by_panels(const PanelProduct<T>& product);

// Copies b to `panel`, whose rows start on cache lines and are `stride` apart.
template <Isa isa, class T>
void pack_panel(Matrix<T> b, int64_t rows, int64_t columns, T* panel, int64_t stride);

}  // namespace oarlock::cpu
