// The geometry of windows that slide over the last two axes of [N, C, H, W].
#pragma once

#include "cc/core/shape.h"

namespace oarlock {

struct WindowAxis {
  int64_t input, kernel, stride, dilation, pad_before, pad_after, output;

  // Where a window starts in the input. It is negative inside the padding.
  int64_t start(int64_t window) const { return window * stride - pad_before; }
};

struct Windows {
  WindowAxis rows, columns;
};

// They check their arguments, which are those of the conv2d and max_pool2d operators.
Windows convolution_windows(const Shape& x, const Shape& weight, const IntArray& stride,
                            const IntArray& padding, const IntArray& dilation, bool same);
Windows pooling_windows(const Shape& x, const IntArray& kernel_size, const IntArray& stride,
                        const IntArray& padding, bool ceil_mode, bool same);

}  // namespace oarlock
