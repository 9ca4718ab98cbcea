#include "cc/core/dtype.h"
#include "cc/kernels/cpu/simd/prefetch.h"
#include "cc/kernels/cpu/simd/small_gemm.h"
#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kLineBytes = 64;
// How far ahead b is fetched. The hardware's own prefetching starts afresh on each page.
constexpr int64_t kBytesAhead = 8 << 10;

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

// Computes kRows x kColumns elements of c. `ahead` counts elements of b.
template <int kRows, int kColumns, class T, class Stored>
void dot_tile(const Product<T, Stored>& p, int64_t row, int64_t column, int64_t ahead) {
  constexpr int kChains = 2 / kRows;
  constexpr int64_t kLine = kLineBytes / sizeof(Stored);
  const T* a = p.a.from(row, 0).data;
  const Stored* b = p.b.from(0, column).data;
  const int64_t a_stride = p.a.row_stride, b_stride = p.b.col_stride, k = p.k;
  Vec<T> sums[kChains][kRows][kColumns];
#pragma GCC unroll 8
  for (int i = 0; i < 2 * kColumns; ++i) {
    sums[i / kColumns % kChains][i / kColumns % kRows][i % kColumns] = T{0};
  }
  const auto add = [&](int chain, auto load_a, auto load_b) {
#pragma GCC unroll 4
    for (int c = 0; c < kColumns; ++c) {
      const Vec<T> factor = load_b(b + c * b_stride);
#pragma GCC unroll 2
      for (int r = 0; r < kRows; ++r) {
        sums[chain][r][c] = fma(load_a(a + r * a_stride), factor, sums[chain][r][c]);
      }
    }
  };
  const auto add_whole = [&](int chain, int64_t at) {
    const auto load = [&](const auto* values) { return load_widened(values + at); };
    add(chain, load, load);
  };

  int64_t level = 0;
  for (; level + kLine <= k; level += kLine) {
#pragma GCC unroll 4
    for (int c = 0; c < kColumns; ++c) prefetch<Cache::kSecond>(b, c * b_stride + level + ahead);
#pragma GCC unroll 1
    for (int64_t i = level; i < level + kLine; i += 2 * kLanes<T>) {
      add_whole(0, i);
      add_whole(kChains - 1, i + kLanes<T>);
    }
  }
  for (; level + kLanes<T> <= k; level += kLanes<T>) add_whole(0, level);
  if (level < k) {
    const auto load = [&]<class Value>(const Value* values) {
      Value rest[kLanes<T>] = {};
      std::memcpy(static_cast<void*>(rest), values + level, (k - level) * sizeof(Value));
      return load_widened(rest);
    };
    add(0, load, load);
  }

#pragma GCC unroll 2
  for (int r = 0; r < kRows; ++r) {
    T* out = p.c + (row + r) * p.c_row_stride + column;
#pragma GCC unroll 4
    for (int c = 0; c < kColumns; ++c) {
      const T dot =
          xsimd::reduce_add(kChains == 1 ? sums[0][r][c] : sums[0][r][c] + sums[kChains - 1][r][c]);
      out[c] = p.accumulate ? out[c] + dot : dot;
    }
  }
}

}  // namespace

template <Isa isa, class Stored>
[[gnu::flatten]] void dot_products(const Product<SumType<Stored>, Stored>& p) {
  const int64_t columns_ahead = (kBytesAhead / (4 * p.k * int{sizeof(Stored)}) + 1) * 4;
  const int64_t ahead = columns_ahead * p.b.col_stride;
  int64_t column = 0;
  for (; column + 4 <= p.n; column += 4) {
    int64_t row = 0;
    for (; row + 2 <= p.m; row += 2) dot_tile<2, 4>(p, row, column, ahead);
    if (row < p.m) dot_tile<1, 4>(p, row, column, ahead);
  }
  for (; column < p.n; ++column) {
    for (int64_t row = 0; row < p.m; ++row) dot_tile<1, 1>(p, row, column, ahead);
  }
}

template void dot_products<kIsa, float>(const Product<float>&);
template void dot_products<kIsa, double>(const Product<double>&);
template void dot_products<kIsa, int8_t>(const Product<float, int8_t>&);
template void dot_products<kIsa, bfloat16>(const Product<float, bfloat16>&);

}  // namespace oarlock::cpu
