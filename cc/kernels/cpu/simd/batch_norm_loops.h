// The passes of batch normalisation and its gradient. Call them through OARLOCK_SIMD. T is float or
// double.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

// `count` runs of adjacent elements, `stride` apart. Each argument and result below that is not
// laid out so is one number, or with `by_column` has one for each position in a run.
struct Runs {
  int64_t count;
  int64_t stride;
  int64_t length;
  bool by_column;
};

// Adds the terms a - a_centre to `sums`, and (a - a_centre) (x - x_centre) to `products`, in double
// precision. If `x` is null, the second factor is the first.
template <class T>
struct ChannelSums {
  const T* a;
  const double* a_centre;
  const T* x;
  const double* x_centre;
  double* sums;
  double* products;
};

template <Isa isa, class T>
void sum_channel(const Runs& runs, const ChannelSums<T>& operands);

// out = (a - a_centre) scale + shift, or if `x` is not null,
// out = (a - a_centre - (x - x_centre) slope) scale. `out` overlaps neither a nor x.
template <class T>
struct ChannelMap {
  T* out;
  const T* a;
  const T* a_centre;
  const T* scale;
  const T* shift;
  const T* x;
  const T* x_centre;
  const T* slope;
};

template <Isa isa, class T>
void map_channel(const Runs& runs, const ChannelMap<T>& operands);

}  // namespace oarlock::cpu
