#include "cc/core/dtype.h"
#include "cc/kernels/cpu/simd/prefetch.h"
#include "cc/kernels/cpu/simd/small_gemm.h"
#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

template <class T>
Vec<T> load_widened(const T* values) {
  return Vec<T>::load_unaligned(values);
}

#ifdef OARLOCK_COMPILING_AVX2
Vec<float> load_widened(const int8_t* values) {
  const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(values));
  return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(bytes));
}
Vec<float> load_widened(const bfloat16* values) {
  const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(values));
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16));
}
#else
// xsimd widens integers one lane at a time. Here each value fills a whole lane, as its own copies
// side by side, and a shift drops those.
Vec<float> load_widened(const int8_t* values) {
  int32_t four;
  std::memcpy(&four, values, sizeof four);
  const auto bytes = xsimd::bitwise_cast<int8_t>(Vec<int32_t>(four));
  const auto pairs = xsimd::bitwise_cast<int16_t>(xsimd::zip_lo(bytes, bytes));
  return xsimd::to_float(xsimd::bitwise_cast<int32_t>(xsimd::zip_lo(pairs, pairs)) >> 24);
}
Vec<float> load_widened(const bfloat16* values) {
  int64_t four;
  std::memcpy(&four, values, sizeof four);
  const auto halves = xsimd::bitwise_cast<int16_t>(Vec<int64_t>(four));
  return xsimd::bitwise_cast<float>(xsimd::bitwise_cast<int32_t>(xsimd::zip_lo(halves, halves))
                                    << 16);
}
#endif

// Computes kRows x kColumns elements of c, whose columns are `step` apart. See Note [Streams].
template <int kRows, int kColumns, class T, class Stored>
void dot_tile(const Product<T, Stored>& p, int64_t row, int64_t column, int64_t step) {
  const T* a = p.a.from(row, 0).data;
  const Stored* b = p.b.from(0, column).data;
  const int64_t a_stride = p.a.row_stride, b_step = step * p.b.col_stride, k = p.k;
  Vec<T> sums[kRows][kColumns];
#pragma GCC unroll 8
  for (int i = 0; i < kRows * kColumns; ++i) sums[i / kColumns][i % kColumns] = T{0};
  const auto add = [&](auto load) {
#pragma GCC unroll 8
    for (int c = 0; c < kColumns; ++c) {
      const Vec<T> factor = load(b + c * b_step);
#pragma GCC unroll 2
      for (int r = 0; r < kRows; ++r) sums[r][c] = fma(load(a + r * a_stride), factor, sums[r][c]);
    }
  };
  const auto add_whole = [&](int64_t at) {
    add([&](const auto* values) { return load_widened(values + at); });
  };

  // With gaps between the columns, what lies ahead is a later column.
  const bool has_gaps = k < p.b.col_stride && k < 64 * kLine<Stored>;
  const int64_t ahead = has_gaps ? 4 * p.b.col_stride : kStreamLead<Stored>;
  int64_t level = 0;
  for (; level + kLine<Stored> <= k; level += kLine<Stored>) {
#pragma GCC unroll 8
    for (int c = 0; c < kColumns; ++c) prefetch<Cache::kFirst>(b, c * b_step + level + ahead);
#pragma GCC unroll 8
    for (int64_t i = 0; i < kLine<Stored>; i += kLanes<T>) add_whole(level + i);
  }
  for (; level + kLanes<T> <= k; level += kLanes<T>) add_whole(level);
  if (level < k) {
    add([&]<class Value>(const Value* values) {
      Value rest[kLanes<T>] = {};
      std::memcpy(static_cast<void*>(rest), values + level, (k - level) * sizeof(Value));
      return load_widened(rest);
    });
  }

#pragma GCC unroll 8
  for (int i = 0; i < kRows * kColumns; ++i) {
    T& out = p.c[(row + i / kColumns) * p.c_row_stride + column + i % kColumns * step];
    const T dot = xsimd::reduce_add(sums[i / kColumns][i % kColumns]);
    out = p.accumulate ? out + dot : dot;
  }
}

}  // namespace

template <Isa isa, class Stored>
[[gnu::flatten]] void dot_products(const Product<SumType<Stored>, Stored>& p) {
  const int64_t step = p.n / kStreams;
  for (int64_t column = 0; column < step; ++column) {
    int64_t row = 0;
    for (; row + 2 <= p.m; row += 2) dot_tile<2, kStreams>(p, row, column, step);
    if (row < p.m) dot_tile<1, kStreams>(p, row, column, step);
  }
  for (int64_t column = kStreams * step; column < p.n; ++column) {
    for (int64_t row = 0; row < p.m; ++row) dot_tile<1, 1>(p, row, column, 0);
  }
}

template void dot_products<kIsa, float>(const Product<float>&);
template void dot_products<kIsa, double>(const Product<double>&);
template void dot_products<kIsa, int8_t>(const Product<float, int8_t>&);
template void dot_products<kIsa, bfloat16>(const Product<float, bfloat16>&);

}  // namespace oarlock::cpu
