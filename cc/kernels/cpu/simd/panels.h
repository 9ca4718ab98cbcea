// Loops on panels, for convolution and pooling. Call them through OARLOCK_SIMD. T is float or
// double.
//
// A panel is one cache line, with an element from each of several planes, such as one pixel of 16
// channels. Vectors then run across the planes, and are full however small or odd those are. Each
// loop is told how many `lanes` of its panels are in use, and may write anything to the others.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

inline constexpr int64_t kPanelBytes = 64;
template <class T>
inline constexpr int64_t kPanel = kPanelBytes / sizeof(T);

// Which elements of `lanes` planes make which panels. Strides count elements.
struct Interleaving {
  struct Repeat {
    int64_t count = 1;
    int64_t plane_stride = 0;
    int64_t panel_stride = 0;
  };

  int64_t lanes;
  int64_t lane_stride;
  int64_t length;  // Of a run of adjacent elements, which make adjacent panels.
  Repeat inner;
  Repeat outer;
  // Whether to ask for the same elements of the next kPanel<T> planes, which will be moved next.
  bool prefetches = false;
};

template <Isa isa, class T>
void interleave(const T* planes, const Interleaving& layout, T* panels);
template <Isa isa, class T>
void deinterleave(const T* panels, const Interleaving& layout, T* planes);

// Two offsets, in elements.
struct Place {
  int64_t source;
  int64_t panel;
};

// Runs of memory to prefetch, a few cache lines for each row of a product. Sizes are in bytes.
struct Fetches {
  const std::byte* run;
  int64_t runs, stride, length;
  int64_t lines_per_row;
  int64_t done = 0;  // Of the first run.
};

// For each of `rows`, sums[row.panel] becomes the sum over `terms` of
// source[row.source + term.source] * factors[term.panel].
template <class T>
struct PanelProduct {
  const T* source;
  const T* factors;
  T* sums;
  // A panel to add to every sum. If it is null, what `sums` holds is added.
  const T* start;
  int64_t lanes;
  // Whether the source holds panels, to be multiplied lane by lane, and not single numbers.
  bool lanewise = false;
  Fetches* fetches = nullptr;  // If any, the product takes its share.
  // Only where use_avx512(), and not lanewise, `lanes` may be two whole panels, which then share
  // each load of the source. These lead from the first panel to the second. `start` has both.
  int64_t factor_gap = 0, sum_gap = 0;
  const Place* rows = nullptr;
  int64_t row_count = 0;
  const Place* terms = nullptr;
  int64_t term_count = 0;
};

template <Isa isa, class T>
void multiply_panels(const PanelProduct<T>& product);
OARLOCK_ALSO_FOR_AVX512(multiply_panels, float)
OARLOCK_ALSO_FOR_AVX512(multiply_panels, double)

// One window along one axis: the input that it covers, and what a mean over it divides by.
// One that holds only padding covers nothing.
struct PoolSpan {
  int64_t begin, end, divisor;
};

// In a mask, for a window that covers nothing.
inline constexpr int64_t kNoPlace = -1;

template <class T>
struct PanelPooling {
  struct Axis {
    const PoolSpan* spans;
    int64_t count;
    int64_t origin;  // Where the source starts in its plane.
  };

  const T* source;
  int64_t source_width;
  int64_t lanes;
  Axis rows, columns;
  T* results;
  // If it is null the results are means. Otherwise they are the largest elements, and these are
  // their positions in a plane of `plane_width`, which T must hold exactly.
  T* places;
  int64_t plane_width;
};

template <Isa isa, class T>
void pool_panels(const PanelPooling<T>& pooling);

}  // namespace oarlock::cpu
