#include <cstdint>

#include "cc/kernels/cpu/channels_last/finishing.h"

namespace oarlock::cpu::channels_last {
namespace {

struct Range {
  int64_t begin, end;
};

// The taps of a window that fall on the input, and not on its padding.
Range taps_inside(const WindowAxis& axis, int64_t window) {
  Range taps{0, axis.kernel};
  const int64_t start = axis.start(window);
  while (taps.begin < taps.end && start + taps.begin * axis.dilation < 0) ++taps.begin;
  while (taps.begin < taps.end && start + (taps.end - 1) * axis.dilation >= axis.input) --taps.end;
  return taps;
}

// Neighbouring results of a depthwise convolution, whose windows have the same taps inside.
struct Stretch {
  int64_t in_offset;  // Of the first window's corner, which may lie in the padding.
  int64_t out_offset;
  Range rows, columns;
};

template <int kPixels, class... Places>
void convolve_vectors(const Depthwise& d, const Stretch& stretch, int64_t channel,
                      Places... places) {
  constexpr int kVectors = sizeof...(Places);
  const int64_t channels = d.out.channels;
  const int64_t pixel_step = d.windows.columns.stride * d.in.channels;
  const int64_t tap_step = d.windows.columns.dilation * d.in.channels;
  const int64_t row_step = d.windows.rows.dilation * d.in.width * d.in.channels;

  const Floats biases[] = {places.load(d.bias + channel)...};
  Floats sums[kPixels][kVectors];
#pragma GCC unroll 6
  for (int p = 0; p < kPixels; ++p) {
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; ++v) sums[p][v] = biases[v];
  }
  for (int64_t down = stretch.rows.begin; down < stretch.rows.end; ++down) {
    int64_t across = stretch.columns.begin;
    int64_t pixel = stretch.in_offset + channel + down * row_step + across * tap_step;
    const float* weights =
        d.weights + (down * d.windows.columns.kernel + across) * channels + channel;
    for (; across < stretch.columns.end; ++across, pixel += tap_step, weights += channels) {
      const Floats factors[] = {places.load(weights)...};
#pragma GCC unroll 6
      for (int p = 0; p < kPixels; ++p) {
        const Floats values[] = {places.load(d.in.data + pixel + p * pixel_step)...};
#pragma GCC unroll 2
        for (int v = 0; v < kVectors; ++v) sums[p][v] = fma(values[v], factors[v], sums[p][v]);
      }
    }
  }
  const Finisher finisher(d.finish, d.out.data);
  const int64_t first = stretch.out_offset + channel;
#pragma GCC unroll 6
  for (int p = 0; p < kPixels; ++p) {
    int v = 0;
    (finisher.store(first + p * channels, places, sums[p][v++]), ...);
  }
}

// By value, so that the compiler knows that no store changes them.
template <int kPixels>
[[gnu::noinline, gnu::flatten]] void convolve_stretch(const Depthwise d, const Stretch stretch) {
  int64_t channel = 0;
  for (; channel + 2 * kWidth <= d.channels; channel += 2 * kWidth) {
    convolve_vectors<kPixels>(d, stretch, channel, Whole<float>{0}, Whole<float>{kWidth});
  }
  for_vectors<float>(d.channels - channel,
                     [&](auto at) { convolve_vectors<kPixels>(d, stretch, channel, at); });
}

// For windows three pixels wide, with at most one in the padding. Each pixel is loaded once for all
// the windows that hold it. The last stretch of a row may overlap the one before.
template <int kStride, int kPixels>
[[gnu::noinline, gnu::flatten]] void convolve_by_threes(const Depthwise d, int64_t image,
                                                        int64_t row) {
  constexpr int kSpan = (kPixels - 1) * kStride + 3;
  const int64_t in_step = d.in.channels, out_step = d.out.channels, last = d.out.width - kPixels;
  const int64_t row_step = d.windows.rows.dilation * d.in.width * in_step;
  const Range rows = taps_inside(d.windows.rows, row);
  const Finisher finisher(d.finish, d.out.data);
  for (int64_t next = 0; next < d.out.width; next += kPixels) {
    const int64_t column = next < last ? next : last, left = d.windows.columns.start(column);
    const bool starts_inside = left >= 0, ends_inside = left + kSpan <= d.in.width;
    const int64_t corner = d.in.offset(image, d.windows.rows.start(row), left);
    const int64_t first = d.out.offset(image, row, column);
    for_vectors<float>(d.channels, [&](auto at) {
      Floats sums[kPixels];
#pragma GCC unroll 8
      for (int p = 0; p < kPixels; ++p) sums[p] = at.load(d.bias);
      for (int64_t down = rows.begin; down < rows.end; ++down) {
        const float* weights = d.weights + 3 * down * out_step;
        const Floats taps[] = {at.load(weights), at.load(weights + out_step),
                               at.load(weights + 2 * out_step)};
        const float* pixel = d.in.data + (corner + down * row_step + in_step);
        if (starts_inside) sums[0] = fma(at.load(pixel - in_step), taps[0], sums[0]);
#pragma GCC unroll 16
        for (int i = 1; i < kSpan - 1; ++i, pixel += in_step) {
          const Floats value = at.load(pixel);
#pragma GCC unroll 3
          for (int tap = 0; tap < 3; ++tap) {
            const int p = (i - tap) / kStride;
            if (i >= tap && (i - tap) % kStride == 0 && p < kPixels)
              sums[p] = fma(value, taps[tap], sums[p]);
          }
        }
        if (ends_inside) sums[kPixels - 1] = fma(at.load(pixel), taps[2], sums[kPixels - 1]);
      }
#pragma GCC unroll 8
      for (int p = 0; p < kPixels; ++p) finisher.store(first + p * out_step, at, sums[p]);
    });
  }
}

// Null if the windows do not suit it.
auto find_loop_by_threes(const WindowAxis& columns) -> decltype(&convolve_by_threes<1, 7>) {
  if (columns.kernel != 3 || columns.dilation != 1 || columns.stride > 2 || columns.output < 7 ||
      columns.pad_before > 1 || columns.pad_after > 1) {
    return nullptr;
  }
  const bool by_sevens = 7 * count_parts(columns.output, 7) < 8 * count_parts(columns.output, 8);
  if (columns.stride == 1) return by_sevens ? convolve_by_threes<1, 7> : convolve_by_threes<1, 8>;
  return by_sevens ? convolve_by_threes<2, 7> : convolve_by_threes<2, 8>;
}

// One vector of channels along one row of results, whose windows are three pixels wide and have
// kRows rows inside an input of one panel. The weights stay in registers.
template <int kStride, int kRows>
void slide_along_row(const Depthwise& d, const float* pixels, const float* weights, int64_t offset,
                     auto at, const Finisher& finisher) {
  const int64_t step = d.out.channels, row_step = d.in.width * kPanelWidth;
  const Floats bias = at.load(d.bias);
  Floats taps[kRows][3], values[kRows];
#pragma GCC unroll 9
  for (int i = 0; i < 3 * kRows; ++i) taps[i / 3][i % 3] = at.load(weights + i * step);
  const auto load_column = [&] {
#pragma GCC unroll 3
    for (int r = 0; r < kRows; ++r) values[r] = at.load(pixels + r * row_step);
    pixels += kPanelWidth;
  };
  const auto add = [&](int tap, Floats sum) {
#pragma GCC unroll 3
    for (int r = 0; r < kRows; ++r) sum = fma(values[r], taps[r][tap], sum);
    return sum;
  };

  const WindowAxis& columns = d.windows.columns;
  const bool ends_inside = columns.start(columns.output - 1) + 3 <= columns.input;
  Floats sum = bias;
  if (columns.pad_before == 0) {
    load_column();
    sum = add(0, sum);
  }
  if constexpr (kStride == 1) {
    load_column();
    sum = add(1, sum);
    Floats next = add(0, bias);
    for (int64_t left = columns.output - !ends_inside; left > 0; --left, offset += step) {
      load_column();
      finisher.store_bounded(offset, at, add(2, sum));
      sum = add(1, next);
      next = add(0, bias);
    }
  } else {
    for (int64_t left = columns.output - !ends_inside; left > 0; --left, offset += step) {
      load_column();
      sum = add(1, sum);
      load_column();
      finisher.store_bounded(offset, at, add(2, sum));
      sum = add(0, bias);
    }
    if (!ends_inside) {
      load_column();
      sum = add(1, sum);
    }
  }
  if (!ends_inside) finisher.store_bounded(offset, at, sum);
}

template <int kStride>
[[gnu::noinline, gnu::flatten]] void slide_along_rows(const Depthwise d, int64_t begin,
                                                      int64_t end) {
  const Finisher finisher(d.finish, d.out.data);
  for (int64_t row = begin; row < end; ++row) {
    const Range rows = taps_inside(d.windows.rows, row);
    const float* pixels = d.in.data + d.in.offset(0, d.windows.rows.start(row) + rows.begin, 0);
    const float* weights = d.weights + 3 * rows.begin * d.out.channels;
    const int64_t offset = d.out.offset(0, row, 0);
    for_vectors<float>(d.channels, [&](auto at) {
      if (rows.end - rows.begin == 3) {
        slide_along_row<kStride, 3>(d, pixels, weights, offset, at, finisher);
      } else {
        slide_along_row<kStride, 2>(d, pixels, weights, offset, at, finisher);
      }
    });
  }
}

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void convolve_depthwise_rows(const Depthwise& d, int64_t begin, int64_t end) {
  if (const auto convolve_row = find_loop_by_threes(d.windows.columns)) {
    for (int64_t i = begin; i < end; ++i) convolve_row(d, i / d.out.height, i % d.out.height);
    return;
  }
  constexpr int kPixels = 5;
  const WindowAxis& columns = d.windows.columns;
  const auto is_whole = [&](int64_t window) {
    const Range taps = taps_inside(columns, window);
    return taps.end - taps.begin == columns.kernel;
  };
  Range whole{0, columns.output};
  while (whole.begin < whole.end && !is_whole(whole.begin)) ++whole.begin;
  while (whole.begin < whole.end && !is_whole(whole.end - 1)) --whole.end;

  for (int64_t index = begin; index < end; ++index) {
    const int64_t image = index / d.out.height, row = index % d.out.height;
    const Range rows = taps_inside(d.windows.rows, row);
    for (int64_t column = 0; column < columns.output;) {
      const Stretch stretch{d.in.offset(image, d.windows.rows.start(row), columns.start(column)),
                            d.out.offset(image, row, column), rows, taps_inside(columns, column)};
      const bool is_long = column >= whole.begin && column + kPixels <= whole.end;
      is_long ? convolve_stretch<kPixels>(d, stretch) : convolve_stretch<1>(d, stretch);
      column += is_long ? kPixels : 1;
    }
  }
}

template <Isa isa, class T>
[[gnu::flatten]] void convolve_depthwise_panel(const Depthwise& d, int64_t begin, int64_t end) {
  (d.windows.columns.stride == 1 ? slide_along_rows<1> : slide_along_rows<2>)(d, begin, end);
}

template void convolve_depthwise_rows<kIsa, float>(const Depthwise&, int64_t, int64_t);
template void convolve_depthwise_panel<kIsa, float>(const Depthwise&, int64_t, int64_t);

}  // namespace oarlock::cpu::channels_last
