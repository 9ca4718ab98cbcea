#include <cstdint>
#include <limits>

#include "cc/kernels/cpu/channels_last/finishing.h"
#include "cc/kernels/cpu/simd/wide_sums.h"

namespace oarlock::cpu::channels_last {

template <Isa isa, class T>
[[gnu::flatten]] void find_largest(const Patch& patch, float* out) {
  const auto [corner, rows, columns, channels, row_stride, column_stride] = patch;
  for_vectors<float>(channels, [=](auto at) {
    Floats largest = at.load(corner);
    auto unordered = largest != largest;
    for (int64_t row = 0; row < rows; ++row) {
      const float* pixel = corner + row * row_stride;
      for (int64_t column = 0; column < columns; ++column, pixel += column_stride) {
        const Floats value = at.load(pixel);
        largest = max_or_first(largest, value);
        unordered = unordered | (value != value);
      }
    }
    at.store(out, select(unordered, Floats(std::numeric_limits<float>::quiet_NaN()), largest));
  });
}

template <Isa isa, class T>
[[gnu::flatten]] void find_mean(const Patch& patch, double share, float* out) {
  const auto [corner, rows, columns, channels, row_stride, column_stride] = patch;
  // In double precision, as the op is, since a sum of finite floats may overflow.
  const auto mean_from = [=]<class Sum>(int64_t channel, Sum sum) {
    for (int64_t row = 0; row < rows; ++row) {
      const float* pixel = corner + row * row_stride + channel;
      for (int64_t column = 0; column < columns; ++column, pixel += column_stride) {
        sum += load_wide<Sum>(pixel);
      }
    }
    return sum * share;
  };
  int64_t channel = 0;
  for (; channel + kLanes<double> <= channels; channel += kLanes<double>) {
    store_wide(out + channel, mean_from(channel, Wide(0.0)));
  }
  for (; channel < channels; ++channel) out[channel] = static_cast<float>(mean_from(channel, 0.0));
}

template <Isa isa, class T>
[[gnu::flatten]] void finish_patch(const Patch& sums, const float* bias, const Finish& finish,
                                   float* out, int64_t out_row_stride) {
  const auto [corner, rows, columns, channels, row_stride, column_stride] = sums;
  const Finisher finisher(finish, out);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      const float* pixel = corner + row * row_stride + column * column_stride;
      const int64_t offset = row * out_row_stride + column * channels;
      for_vectors<float>(
          channels, [&](auto at) { finisher.store(offset, at, at.load(pixel) + at.load(bias)); });
    }
  }
}

template <Isa isa, class T>
[[gnu::flatten]] void transpose_matrix(const Transposition& transposition) {
  const auto [rows, columns, from, from_stride, to, to_stride] = transposition;
  const int64_t whole_rows = rows - rows % kWidth, whole_columns = columns - columns % kWidth;
  for (int64_t row = 0; row < whole_rows; row += kWidth) {
    for (int64_t column = 0; column < whole_columns; column += kWidth) {
      Floats square[kWidth];
#pragma GCC unroll 8
      for (int i = 0; i < kWidth; ++i) {
        square[i] = Floats::load_unaligned(from + (row + i) * from_stride + column);
      }
      xsimd::transpose(square, square + kWidth);
#pragma GCC unroll 8
      for (int i = 0; i < kWidth; ++i)
        square[i].store_unaligned(to + (column + i) * to_stride + row);
    }
  }
  for (int64_t column = whole_columns; column < columns; ++column) {
    for (int64_t row = 0; row < whole_rows; ++row) {
      to[column * to_stride + row] = from[row * from_stride + column];
    }
  }
  for (int64_t row = whole_rows; row < rows; ++row) {
#pragma GCC unroll 8
    for (int64_t column = 0; column < columns; ++column) {
      to[column * to_stride + row] = from[row * from_stride + column];
    }
  }
}

template void find_largest<kIsa, float>(const Patch&, float*);
template void find_mean<kIsa, float>(const Patch&, double, float*);
template void finish_patch<kIsa, float>(const Patch&, const float*, const Finish&, float*, int64_t);
template void transpose_matrix<kIsa, float>(const Transposition&);

}  // namespace oarlock::cpu::channels_last
