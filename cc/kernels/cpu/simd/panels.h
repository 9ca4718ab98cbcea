// Loops on panels, for convolution and pooling. Call them through OARLOCK_SIMD. T is float or
// double.
//
// A panel is one cache line, with an element from each of several planes, such as one pixel of 16
// channels. Vectors then run across the planes, and are full however small or odd those are. Each
// loop is told how many `lanes` of its panels are in use, and may write anything to the others.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

template <class T>
inline constexpr int64_t kPanel = 64 / sizeof(T);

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
  const Place* rows = nullptr;
  int64_t row_count = 0;
  const Place* terms = nullptr;
  int64_t term_count = 0;
};

template <Isa isa, class T>
void multiply_panels(const PanelProduct<T>& product);

}  // namespace oarlock::cpu
