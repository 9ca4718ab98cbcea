#include "cc/kernels/cpu/common/windows.h"

#include <algorithm>

namespace oarlock::cpu {
namespace {

struct Range {
  int64_t begin, end;
};

// The windows in which a tap falls on the input, and not on its padding.
Range windows_inside(const WindowAxis& axis, int64_t tap) {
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
    const Range ys = windows_inside(rows, down);
    for (int64_t across = 0; across < columns.kernel; ++across) {
      const Range xs = windows_inside(columns, across);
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

std::vector<PoolSpan> spans_of(const WindowAxis& axis, bool exclusive) {
  std::vector<PoolSpan> spans(axis.output);
  for (int64_t i = 0; i < axis.output; ++i) {
    const int64_t start = axis.start(i);
    const int64_t stop = std::min(start + axis.kernel, axis.input + axis.pad_after);
    const int64_t begin = std::max<int64_t>(start, 0);
    const int64_t end = std::min(stop, axis.input);
    spans[i] = {begin, end, exclusive ? end - begin : stop - start};
  }
  return spans;
}

std::vector<PoolSpan> spans_of(int64_t input, int64_t output) {
  std::vector<PoolSpan> spans(output);
  for (int64_t i = 0; i < output; ++i) {
    const int64_t begin = multiply_dims(i, input) / output;
    const int64_t end = (multiply_dims(i + 1, input) - 1) / output + 1;
    spans[i] = {begin, end, end - begin};
  }
  return spans;
}

}  // namespace

Convolution::Convolution(const Shape& x, const Shape& weight, int groups, const Windows& windows)
    : windows(windows),
      channels(weight[1]),
      filters(weight[0] / groups),
      taps(weight[1] * weight[2] * weight[3]),
      pixels(windows.rows.output * windows.columns.output),
      image_size(channels * x[2] * x[3]) {}

template <class T>
void Convolution::unfold(const T* image, T* patches) const {
  const WindowAxis& rows = windows.rows;
  const WindowAxis& columns = windows.columns;
  if (rows.pad_before + rows.pad_after + columns.pad_before + columns.pad_after > 0) {
    std::fill_n(patches, taps * pixels, T{0});
  }
  const int64_t step = columns.stride;
  for_each_stretch(*this, [=](int64_t from, int64_t to, int64_t length) {
    if (step == 1 && length >= 16) {
      std::copy_n(image + from, length, patches + to);
    } else {
      for (int64_t i = 0; i < length; ++i) patches[to + i] = image[from + i * step];
    }
  });
}

template <class T>
void Convolution::fold(const T* patches, T* image) const {
  const int64_t step = windows.columns.stride;
  for_each_stretch(*this, [=](int64_t to, int64_t from, int64_t length) {
    for (int64_t i = 0; i < length; ++i) image[to + i * step] += patches[from + i];
  });
}

template void Convolution::unfold(const float*, float*) const;
template void Convolution::unfold(const double*, double*) const;
template void Convolution::fold(const float*, float*) const;
template void Convolution::fold(const double*, double*) const;

int64_t Convolution::grain() const {
  constexpr int64_t kMultiplications = 1 << 19;
  return kMultiplications / filters / taps / pixels + 1;
}

PoolSpans sliding_spans(const Windows& windows, bool exclusive, int divisor) {
  PoolSpans spans{spans_of(windows.rows, exclusive), spans_of(windows.columns, exclusive)};
  if (divisor != 0) {
    for (PoolSpan& span : spans.rows) span.divisor = divisor;
    for (PoolSpan& span : spans.columns) span.divisor = 1;
  }
  return spans;
}

PoolSpans adaptive_spans(const Shape& x, const Shape& out) {
  return {spans_of(x[2], out[2]), spans_of(x[3], out[3])};
}

}  // namespace oarlock::cpu
