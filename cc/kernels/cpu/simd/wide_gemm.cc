// It calls no inline function of another file. See Note [One definition for each instruction set].
#include "cc/kernels/cpu/simd/wide_gemm.h"

#ifdef __AVX512F__
#include <immintrin.h>

namespace oarlock::cpu {
namespace {

constexpr int kLanes = 16;

[[gnu::always_inline]] inline void start_next_row(Fetcher& fetcher) {
  if (fetcher.next == fetcher.end) {
    fetcher.address = reinterpret_cast<const std::byte*>(&fetcher);  // It is in the cache.
    fetcher.pace = 0;
    fetcher.terms_left = INT64_MAX;
    return;
  }
  const Upcoming& upcoming = *fetcher.next;
  fetcher.address = upcoming.data + fetcher.next_row * upcoming.stride_bytes;
  fetcher.terms_left = (upcoming.row_bytes + fetcher.pace - 1) / fetcher.pace;
  if (++fetcher.next_row < upcoming.rows) return;
  fetcher.next_row = 0;
  ++fetcher.next;
}

template <int kRows, int kVectors, bool kIsWhole>
[[gnu::noinline]] void multiply_tile(const WideProduct& p, int64_t row, Fetcher& fetcher) {
  const __mmask16 last = kIsWhole ? 0xffff : 0xffff >> (kVectors * kLanes - p.n);
  const auto load = [&](const float* from, int v) {
    from += v * kLanes;
    return kIsWhole || v + 1 < kVectors ? _mm512_loadu_ps(from) : _mm512_maskz_loadu_ps(last, from);
  };
  __m512 sums[kRows][kVectors];
#pragma GCC unroll 6
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) sums[r][v] = _mm512_setzero_ps();
  }

  const int64_t a_row_stride = p.a.row_stride, a_col_stride = p.a.col_stride, b_stride = p.b_stride;
  const float* a = p.a.data + row * a_row_stride;
  const float* b = p.b;
  for (int64_t left = p.k; left > 0;) {
    if (fetcher.terms_left == 0) start_next_row(fetcher);
    int64_t terms = left < fetcher.terms_left ? left : fetcher.terms_left;
    const int64_t pace = fetcher.pace;
    const std::byte* address = fetcher.address;
    fetcher.address += terms * pace;
    fetcher.terms_left -= terms;
    left -= terms;
    do {
      __m512 factors[kVectors];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) factors[v] = load(b, v);
      _mm_prefetch(address, _MM_HINT_T1);
#pragma GCC unroll 6
      for (int r = 0; r < kRows; ++r) {
        const __m512 factor = _mm512_set1_ps(a[r * a_row_stride]);
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
          sums[r][v] = _mm512_fmadd_ps(factor, factors[v], sums[r][v]);
        }
      }
      a += a_col_stride;
      b += b_stride;
      address += pace;
    } while (--terms > 0);
  }

  if (p.start != nullptr) {
    const float* start = p.start + row * p.start_stride;
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r, start += p.start_stride) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) sums[r][v] += load(start, v);
    }
  }
  const int64_t c_stride = p.c_stride;
  float* c = p.c + row * c_stride;
#pragma GCC unroll 6
  for (int r = 0; r < kRows; ++r, c += c_stride) {
#pragma GCC unroll 4
    for (int v = 0; v + 1 < kVectors; ++v) _mm512_storeu_ps(c + v * kLanes, sums[r][v]);
    _mm512_mask_storeu_ps(c + (kVectors - 1) * kLanes, last, sums[r][kVectors - 1]);
  }
}

// `kIsWhole` says that the columns fill the last vector.
template <int kVectors, bool kIsWhole = false>
void multiply_rows(const WideProduct& p, Fetcher& fetcher) {
  // Few rows cannot hide the latency of their sums, so the last are shared out evenly.
  for (int64_t row = 0; row < p.m;) {
    const int64_t left = p.m - row;
    const int64_t rows = left <= kWideRows ? left : left < 10 ? 4 : kWideRows;
    if (rows == 6) multiply_tile<6, kVectors, kIsWhole>(p, row, fetcher);
    if (rows == 5) multiply_tile<5, kVectors, kIsWhole>(p, row, fetcher);
    if (rows == 4) multiply_tile<4, kVectors, kIsWhole>(p, row, fetcher);
    if (rows == 3) multiply_tile<3, kVectors, kIsWhole>(p, row, fetcher);
    if (rows == 2) multiply_tile<2, kVectors, kIsWhole>(p, row, fetcher);
    if (rows == 1) multiply_tile<1, kVectors, kIsWhole>(p, row, fetcher);
    row += rows;
  }
}

}  // namespace

void wide_gemm(const WideProduct& p, Fetcher& fetcher) {
  if (p.n == 4 * kLanes) return multiply_rows<4, true>(p, fetcher);
  if (p.n > 3 * kLanes) return multiply_rows<4>(p, fetcher);
  if (p.n > 2 * kLanes) return multiply_rows<3>(p, fetcher);
  p.n > kLanes ? multiply_rows<2>(p, fetcher) : multiply_rows<1>(p, fetcher);
}

}  // namespace oarlock::cpu

#else

// Nothing calls it on another architecture.
void oarlock::cpu::wide_gemm(const WideProduct&, Fetcher&) { __builtin_trap(); }

#endif
