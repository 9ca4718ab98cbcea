#include "cc/core/host_copy.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "cc/core/parallel.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace oarlock::detail {
namespace {

constexpr int64_t kElementsPerTask = 1 << 16;
constexpr int64_t kTileRows = 32;
constexpr int64_t kTileColumns = 64;
// Rows shorter than this are copied column by column, as starting each would cost more.
constexpr int64_t kShortRow = 8;

// Strides count elements.
struct Axis {
  int64_t size;
  int64_t target_stride;
  int64_t source_stride;
};
using Axes = SmallVector<Axis, 6>;

// C++ leaves open what an integer makes of a float that it cannot hold. x86-64 gives the lowest
// int32 or int64, and Arm the nearest. A program's results should not depend on the host.
template <class To, class From>
To convert(From value) {
#ifndef __x86_64__
  if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> && !std::is_integral_v<From>) {
    using Whole = std::conditional_t<sizeof(To) == 8, int64_t, int32_t>;
    constexpr Whole kLowest = std::numeric_limits<Whole>::min();
    const auto real = convert_element<ComputeType<From>>(value);
    const bool fits = std::abs(real) < -static_cast<ComputeType<From>>(kLowest);
    return static_cast<To>(fits ? static_cast<Whole>(real) : kLowest);
  }
#endif
  return convert_element<To>(value);
}

// It goes before a `target`, which GCC 14 would otherwise drop from a template.
#define OARLOCK_VECTORIZED \
  gnu::optimize("tree-vectorize", "vect-cost-model=dynamic", "unroll-loops")

#ifdef __x86_64__
// Without F16C, each conversion of a float16 is a call into the compiler's library.
template <class To, class From>
[[OARLOCK_VECTORIZED, gnu::target("avx2,f16c")]] void convert_with_avx2(To* __restrict out,
                                                                        const From* __restrict in,
                                                                        int64_t count) {
  int64_t i = 0;
  if constexpr (std::is_same_v<From, float16>) {
    for (; i + 8 <= count; i += 8) {
      const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i));
      _mm256_storeu_ps(out + i, _mm256_cvtph_ps(halves));
    }
  } else if constexpr (std::is_same_v<To, float16>) {
    for (; i + 8 <= count; i += 8) {
      const __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT);
      _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i), halves);
    }
  }
  for (; i < count; ++i) out[i] = convert_element<To>(in[i]);
}

template <class T>
[[OARLOCK_VECTORIZED, gnu::target("avx2")]] void fill_with_avx2(T* out, T value, int64_t count) {
  for (int64_t i = 0; i < count; ++i) out[i] = value;
}

bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("f16c"); }
#endif

// These two say whether they did the work.
template <class To, class From>
bool convert_quickly([[maybe_unused]] To* out, [[maybe_unused]] const From* in,
                     [[maybe_unused]] int64_t count) {
#ifdef __x86_64__
  constexpr bool kCounts = std::is_same_v<From, bool> && std::is_same_v<To, int64_t>;
  // AVX2 converts floats to no integers but those of four bytes.
  constexpr bool kIsScalar = std::is_integral_v<To> && !std::is_same_v<To, bool> && sizeof(To) != 4;
  if constexpr (kCounts || std::is_same_v<To, float> ||
                (std::is_same_v<From, float> && !kIsScalar)) {
    if (has_avx2()) return convert_with_avx2(out, in, count), true;
  }
#endif
  return false;
}

template <class T>
bool fill_quickly([[maybe_unused]] T* out, [[maybe_unused]] T value,
                  [[maybe_unused]] int64_t count) {
#ifdef __x86_64__
  if constexpr (sizeof(T) >= 4) {
    if (has_avx2()) return fill_with_avx2(out, value, count), true;
  }
#endif
  return false;
}

template <class To, class From>
[[gnu::optimize("tree-vectorize", "vect-cost-model=dynamic")]] void copy_lines(
    void* __restrict target, const void* __restrict source, const Axis& lines, const Axis& along) {
  constexpr bool kConverts = !std::is_same_v<To, From>;
  // Vector code is spent only on the conversions that kernels make: none joins two narrow types.
  constexpr bool kCommon = !kConverts || sizeof(To) >= 4 || sizeof(From) >= 4;
  const auto [count, out_step, in_step] = along;
  for (int64_t line = 0; line < lines.size; ++line) {
    To* out = static_cast<To*>(target) + line * lines.target_stride;
    const From* in = static_cast<const From*>(source) + line * lines.source_stride;
    if (kCommon && out_step == 1 && in_step == 1) {
      if constexpr (kConverts) {
        if (convert_quickly(out, in, count)) continue;
        for (int64_t i = 0; i < count; ++i) out[i] = convert<To>(in[i]);
      } else {
        std::memcpy(out, in, count * sizeof(To));
      }
    } else if (!kConverts && out_step == 1 && in_step == 0) {
      const To value = convert<To>(*in);
      if (fill_quickly(out, value, count)) continue;
      for (int64_t i = 0; i < count; ++i) out[i] = value;
    } else if constexpr (!kConverts) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i) out[i * out_step] = in[i * in_step];
    } else {
      for (int64_t i = 0; i < count; ++i) out[i * out_step] = convert<To>(in[i * in_step]);
    }
  }
}

// For four-byte elements whose columns are contiguous in the source, and whose rows are in the
// target. Both sizes are multiples of four.
void transpose_squares(void* target, int64_t row_stride, const void* source, int64_t column_stride,
                       int64_t rows, int64_t columns) {
  using Four [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = uint32_t;
  for (int64_t column = 0; column < columns; column += 4) {
    const uint32_t* in = static_cast<const uint32_t*>(source) + column * column_stride;
    uint32_t* out = static_cast<uint32_t*>(target) + column;
    // The processor cannot guess a stride this long.
    for (int64_t ahead = 8; ahead < 12 && column + ahead < columns; ++ahead) {
      for (int64_t row = 0; row < std::min<int64_t>(rows, 32); row += 16) {
        __builtin_prefetch(in + ahead * column_stride + row);
      }
    }
    for (int64_t row = 0; row < rows; row += 4, in += 4, out += 4 * row_stride) {
      const Four a = *reinterpret_cast<const Four*>(in);
      const Four b = *reinterpret_cast<const Four*>(in + column_stride);
      const Four c = *reinterpret_cast<const Four*>(in + 2 * column_stride);
      const Four d = *reinterpret_cast<const Four*>(in + 3 * column_stride);
      const Four ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
      const Four ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
      const Four cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
      const Four cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
      *reinterpret_cast<Four*>(out) = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
      *reinterpret_cast<Four*>(out + row_stride) =
          __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
      *reinterpret_cast<Four*>(out + 2 * row_stride) =
          __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
      *reinterpret_cast<Four*>(out + 3 * row_stride) =
          __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
    }
  }
}

// Fills `total` bytes with copies of the first `filled`.
void repeat_start(std::byte* bytes, size_t filled, size_t total) {
  for (; filled < total; filled *= 2) {
    std::memcpy(bytes + filled, bytes, std::min(filled, total - filled));
  }
}

// In the order of the target's memory, innermost first, with neighbours merged where both tensors
// allow it. There are at least two.
Axes merged_axes(const Tensor& target, const Tensor& source) {
  Axes sorted;
  for (size_t i = target.rank(); i-- > 0;) {
    const Axis axis{target.shape()[i], target.strides()[i], source.strides()[i]};
    if (axis.size == 1) continue;
    const Axis* place = sorted.end();
    while (place != sorted.begin() && place[-1].target_stride > axis.target_stride) --place;
    sorted.insert(place, axis);
  }
  Axes axes;
  for (const Axis& axis : sorted) {
    if (!axes.empty() && axis.target_stride == axes.back().target_stride * axes.back().size &&
        axis.source_stride == axes.back().source_stride * axes.back().size) {
      axes.back().size *= axis.size;
    } else {
      axes.push_back(axis);
    }
  }
  while (axes.size() < 2) axes.push_back({1, 1, 1});
  return axes;
}

// Where the source is read across its rows, puts the axis along them second, so that a tile uses
// each cache line whole.
bool arrange_for_tiles(Axes& axes) {
  if (axes[0].source_stride <= 1) return false;
  for (size_t i = 1; i < axes.size(); ++i) {
    if (axes[i].size > 1 && axes[i].source_stride == 1) {
      std::swap(axes[1], axes[i]);
      return true;
    }
  }
  return false;
}

}  // namespace

void copy_block(void* target, BlockLayout to, const void* source, BlockLayout from, int64_t rows,
                int64_t columns) {
  const bool transposes = from.row_stride == 1 && from.column_stride > 1 && to.column_stride == 1;
  if (transposes && to.dtype == from.dtype && size_of(to.dtype) == 4 && rows % 4 == 0 &&
      columns % 4 == 0) {
    return transpose_squares(target, to.row_stride, source, from.column_stride, rows, columns);
  }
  if (rows > 1 && columns < kShortRow && from.row_stride == 0 && to.row_stride == columns &&
      to.column_stride == 1) {
    copy_block(target, to, source, from, 1, columns);
    const size_t row_bytes = columns * size_of(to.dtype);
    return repeat_start(static_cast<std::byte*>(target), row_bytes, rows * row_bytes);
  }
  Axis lines{rows, to.row_stride, from.row_stride};
  Axis along{columns, to.column_stride, from.column_stride};
  const bool reads_down = from.row_stride > 0 && from.row_stride < from.column_stride;
  if (reads_down ? rows >= columns / 4 : columns < kShortRow && rows > 4 * columns) {
    std::swap(lines, along);
  }
  decltype(&copy_lines<float, float>) copy = nullptr;
  visit_element_type(to.dtype, [&]<class To>() {
    visit_element_type(from.dtype, [&]<class From>() { copy = &copy_lines<To, From>; });
  });
  copy(target, source, lines, along);
}

void copy_on_host(const Tensor& target, const Tensor& source) {
  std::byte* const target_bytes = target.bytes();
  const std::byte* const source_bytes = source.bytes();
  Axes axes = merged_axes(target, source);
  const bool tiled = arrange_for_tiles(axes);

  // A block is part of the plane of the two inner axes.
  const Axis columns = axes[0];
  const Axis rows = axes[1];
  const BlockLayout to{target.dtype(), rows.target_stride, columns.target_stride};
  const BlockLayout from{source.dtype(), rows.source_stride, columns.source_stride};
  const int64_t most = tiled ? kTileRows * kTileColumns : kElementsPerTask;
  const int64_t width =
      std::min(columns.size, tiled ? most / std::min(rows.size, kTileRows) : most);
  const int64_t height = std::min(rows.size, most / width);
  const int64_t across = (columns.size + width - 1) / width;
  const int64_t down = (rows.size + height - 1) / height;
  const int64_t blocks = target.numel() / (columns.size * rows.size) * across * down;

  parallel_for(blocks, kElementsPerTask / (width * height), [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t column = block % across * width;
      const int64_t row = block / across % down * height;
      int64_t written = column * columns.target_stride + row * rows.target_stride;
      int64_t read = column * columns.source_stride + row * rows.source_stride;
      int64_t plane = block / (across * down);
      for (size_t i = 2; i < axes.size(); plane /= axes[i++].size) {
        written += plane % axes[i].size * axes[i].target_stride;
        read += plane % axes[i].size * axes[i].source_stride;
      }
      std::byte* out = target_bytes + written * size_of(to.dtype);
      const std::byte* in = source_bytes + read * size_of(from.dtype);
      const int64_t block_rows = std::min(height, rows.size - row);
      const int64_t block_columns = std::min(width, columns.size - column);
      if (tiled && width < columns.size) {
        // The target's rows may all fall in one set of the cache, so each is written in one go.
        alignas(64) std::byte tile[kTileRows * kTileColumns * kMaxElementSize];
        const BlockLayout packed{from.dtype, block_columns};
        copy_block(tile, packed, in, from, block_rows, block_columns);
        copy_block(out, to, tile, packed, block_rows, block_columns);
      } else {
        copy_block(out, to, in, from, block_rows, block_columns);
      }
    }
  });
}

}  // namespace oarlock::detail
