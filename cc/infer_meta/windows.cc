#include "cc/infer_meta/windows.h"

#include <algorithm>

#include "cc/core/errors.h"

namespace oarlock {
namespace {

// The upper bound keeps products of two such numbers from overflowing.
void check_range(const char* name, const IntArray& values, int64_t lowest) {
  for (int64_t value : values) {
    OARLOCK_CHECK(!is_known(value) || (value >= lowest && value <= INT32_MAX), ValueError, name,
                  " must be from ", lowest, " to ", INT32_MAX, ", got ", values);
  }
}

Shape positive_pair(const char* name, const IntArray& values) {
  OARLOCK_CHECK(values.size() == 1 || values.size() == 2, ValueError, name,
                " must be one or two numbers, got ", values);
  check_range(name, values, 1);
  return {values.front(), values.back()};
}

// Top, bottom, left, right.
Shape four_sides(const IntArray& padding) {
  check_range("padding", padding, 0);
  if (padding.size() == 4) return padding;
  OARLOCK_CHECK(padding.size() == 1 || padding.size() == 2, ValueError,
                "padding must be one, two or four numbers, got ", padding);
  return {padding.front(), padding.front(), padding.back(), padding.back()};
}

void count_windows(WindowAxis& axis, bool ceil_mode, bool same) {
  if (!is_known(
          {axis.input, axis.kernel, axis.stride, axis.dilation, axis.pad_before, axis.pad_after})) {
    return;
  }
  OARLOCK_CHECK(axis.input > 0, ValueError, "the height and width of x must not be 0");
  const int64_t span = (axis.kernel - 1) * axis.dilation + 1;
  if (same) {
    const int64_t after_last_start = (axis.input - 1) % axis.stride + 1;
    const int64_t missing = std::max<int64_t>(span - after_last_start, 0);
    axis.pad_before = missing / 2;
    axis.pad_after = missing - axis.pad_before;
  }
  const int64_t padded = add_dims(axis.input, axis.pad_before + axis.pad_after);
  // With ceil_mode the first window, like any last one, may overhang by less than a stride.
  OARLOCK_CHECK(span - (ceil_mode ? axis.stride - 1 : 0) <= padded, ValueError, "a window of ",
                span, " does not fit in a size of ", axis.input, " padded to ", padded);
  axis.output = 1;
  if (span > padded) return;
  axis.output += (padded - span) / axis.stride;
  // A partial window counts only if it holds some of the input.
  if (ceil_mode && (padded - span) % axis.stride != 0 &&
      axis.start(axis.output - 1) < axis.input - axis.stride) {
    ++axis.output;
  }
}

Windows make_windows(const Shape& x, const IntArray& kernel_size, const IntArray& stride,
                     const IntArray& padding, const IntArray& dilation, bool ceil_mode, bool same) {
  const Shape kernels = positive_pair("the kernel size", kernel_size);
  const Shape strides = positive_pair("stride", stride);
  const Shape dilations = positive_pair("dilation", dilation);
  const Shape sides = four_sides(padding);
  Windows windows{{x[2], kernels[0], strides[0], dilations[0], sides[0], sides[1], kUnknownDim},
                  {x[3], kernels[1], strides[1], dilations[1], sides[2], sides[3], kUnknownDim}};
  count_windows(windows.rows, ceil_mode, same);
  count_windows(windows.columns, ceil_mode, same);
  return windows;
}

}  // namespace

Windows convolution_windows(const Shape& x, const Shape& weight, const IntArray& stride,
                            const IntArray& padding, const IntArray& dilation, bool same) {
  return make_windows(x, {weight[2], weight[3]}, stride, padding, dilation, false, same);
}

Windows pooling_windows(const Shape& x, const IntArray& kernel_size, const IntArray& stride,
                        const IntArray& padding, bool ceil_mode, bool same) {
  return make_windows(x, kernel_size, stride, padding, {1}, ceil_mode, same);
}

}  // namespace oarlock
