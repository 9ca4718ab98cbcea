// The loops over sliding windows that convolution shares with its gradient.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cc/infer_meta/windows.h"

namespace oarlock::cpu {

// One group of one image of a convolution, as the product of a [filters, taps] matrix of weights
// and a [taps, pixels] matrix of patches.
struct Convolution {
  Convolution(const Shape& x, const Shape& weight, int groups, const Windows& windows);

  // Copies each window of `image` to a column of `patches`. T is float or double.
  template <class T>
  void unfold(const T* image, T* patches) const;

  // How many images make enough work for another thread.
  int64_t grain() const;

  Windows windows;
  int64_t channels, filters, taps, pixels, image_size;
};

struct WindowRange {
  int64_t begin, end;
};

// The windows in which a tap falls on the input, and not on its padding.
inline WindowRange windows_inside(const WindowAxis& axis, int64_t tap) {
  const int64_t first = axis.start(0) + tap * axis.dilation;
  const auto windows_before = [&](int64_t position) {
    return position <= first ? 0 : std::min((position - first - 1) / axis.stride + 1, axis.output);
  };
  return {windows_before(0), windows_before(axis.input)};
}

// Calls visit(offset in the image, offset in the patches, length) for each stretch of a row of
// patches that comes from the image, where its elements are one column stride apart.
template <class Visit>
void for_each_stretch(const Convolution& conv, Visit visit) {
  const WindowAxis& rows = conv.windows.rows;
  const WindowAxis& columns = conv.windows.columns;
  for (int64_t down = 0; down < rows.kernel; ++down) {
    const WindowRange ys = windows_inside(rows, down);
    for (int64_t across = 0; across < columns.kernel; ++across) {
      const WindowRange xs = windows_inside(columns, across);
      if (xs.begin == xs.end) continue;
      const int64_t left = columns.start(xs.begin) + across * columns.dilation;
      for (int64_t channel = 0; channel < conv.channels; ++channel) {
        const int64_t tap = (channel * rows.kernel + down) * columns.kernel + across;
        for (int64_t y = ys.begin; y < ys.end; ++y) {
          const int64_t row = channel * rows.input + rows.start(y) + down * rows.dilation;
          visit(row * columns.input + left, tap * conv.pixels + y * columns.output + xs.begin,
                xs.end - xs.begin);
        }
      }
    }
  }
}

}  // namespace oarlock::cpu
