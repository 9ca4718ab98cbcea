// The loops over sliding windows that convolution and pooling share with their gradients.
#pragma once

#include <cstdint>
#include <vector>

#include "cc/infer_meta/windows.h"

namespace oarlock::cpu {

// One group of one image of a convolution, as the product of a [filters, taps] matrix of weights
// and a [taps, pixels] matrix of patches.
struct Convolution {
  Convolution(const Shape& x, const Shape& weight, int groups, const Windows& windows);

  // Copies each window of `image` to a column of `patches`. T is float or double.
  template <class T>
  void unfold(const T* image, T* patches) const;
  // Adds each column of `patches` to its window of `image`.
  template <class T>
  void fold(const T* patches, T* image) const;

  // How many images make enough work for another thread.
  int64_t grain() const;

  Windows windows;
  int64_t channels, filters, taps, pixels, image_size;
};

// One window along one axis: the input that it covers, and what a mean over it divides by.
struct PoolSpan {
  int64_t begin, end, divisor;
};

struct PoolSpans {
  std::vector<PoolSpan> rows, columns;
};

PoolSpans sliding_spans(const Windows& windows, bool exclusive, int divisor = 0);
PoolSpans adaptive_spans(const Shape& x, const Shape& out);

}  // namespace oarlock::cpu
