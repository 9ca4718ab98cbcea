#include <algorithm>

#include "cc/kernels/cpu/simd/panels.h"
#include "cc/kernels/cpu/simd/prefetch.h"
#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

// Two multiply-adds start in each cycle and take four, so this many sums keep a core busy.
constexpr int kBusySums = 8;

// Whether a vector is a whole panel.
template <class T>
constexpr bool kSpansPanels = kLanes<T> == kPanel<T>;

void fetch_for(int64_t rows, Fetches& fetches) {
  Fetches f = fetches;
  for (int64_t lines = rows * f.lines_per_row; lines > 0 && f.runs > 0; --lines) {
    prefetch<Cache::kSecond>(f.run, f.done);
    f.done += kPanelBytes;
    if (f.done < f.length) continue;
    f.done = 0;
    if (--f.runs > 0) f.run += f.stride;
  }
  fetches = f;
}

// Sums kRows rows at a time in registers, for `count` rows, and kVectors vectors from `lane` on.
template <int kRows, int kVectors, bool kLanewise, class T>
[[gnu::noinline, gnu::flatten]] void multiply_rows(const PanelProduct<T>& p, const Place* rows,
                                                   int64_t count, int64_t lane) {
  // With few rows, terms take turns among several sums, so that none waits for the one before.
  // That must not depend on kVectors, since the thread count decides which panels make pairs.
  constexpr int kChains =
      kSpansPanels<T> ? std::min((kBusySums - 1) / kRows + 1, 4) : std::max(4 / kRows, 1);
  const auto used = used_lanes<T, kVectors>(p.lanes);
  const int64_t factor_gap = kSpansPanels<T> ? p.factor_gap : kLanes<T>;
  const int64_t sum_gap = kSpansPanels<T> ? p.sum_gap : kLanes<T>;
  const T* const factors = p.factors + lane;
  const Place* const end = p.terms + p.term_count;
  for (; count > 0; count -= kRows, rows += kRows) {
    if (p.fetches != nullptr && p.fetches->runs > 0) fetch_for(kRows, *p.fetches);
    const T* sources[kRows];
    Vec<T> sums[kChains * kRows][kVectors];
#pragma GCC unroll 16
    for (int r = 0; r < kChains * kRows; ++r) {
      if (r < kRows) sources[r] = p.source + rows[r].source + (kLanewise ? lane : 0);
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) sums[r][v] = T{0};
    }
    const auto add = [&](Place term, int chain) {
      Vec<T> factor[kVectors];
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) {
        factor[v] = used.load(factors + term.panel + v * factor_gap);
      }
#pragma GCC unroll 16
      for (int r = 0; r < kRows; ++r) {
        const T* source = sources[r] + term.source;
#pragma GCC unroll 2
        for (int v = 0; v < kVectors; ++v) {
          const Vec<T> value = kLanewise ? used.load(source + v * kLanes<T>) : Vec<T>(*source);
          sums[chain * kRows + r][v] = fma(value, factor[v], sums[chain * kRows + r][v]);
        }
      }
    };
    const Place* term = p.terms;
    if constexpr (kChains > 1) {
      for (; end - term >= kChains; term += kChains) {
#pragma GCC unroll 4
        for (int chain = 0; chain < kChains; ++chain) add(term[chain], chain);
      }
    }
    for (; term != end; ++term) add(*term, 0);

    T* const results = p.sums + lane;
    const T* const start = p.start;
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r) {
      T* result = results + rows[r].panel;
      const T* addend = start != nullptr ? start + lane : result;
      const int64_t addend_gap = start != nullptr ? kLanes<T> : sum_gap;
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) {
        Vec<T> sum = sums[r][v];
#pragma GCC unroll 4
        for (int chain = 1; chain < kChains; ++chain) sum += sums[chain * kRows + r][v];
        sum += used.load(addend + v * addend_gap);
        sum.store_unaligned(result + v * sum_gap);
      }
    }
  }
}

template <int kVectors, bool kLanewise, class T>
void multiply_lanes(const PanelProduct<T>& p, int64_t lane) {
  // Seven or eight rows are better taken as four and the rest than as six and the rest.
  int64_t left = p.row_count % 6;
  const bool takes_four = left > 0 && left <= 2 && p.row_count > 6;
  if (takes_four) left += 6;
  const Place* rows = p.rows + (p.row_count - left);
  multiply_rows<6, kVectors, kLanewise>(p, p.rows, p.row_count - left, lane);
  if (left >= 7 || left == 4) {
    multiply_rows<4, kVectors, kLanewise>(p, rows, left / 4 * 4, lane);
    rows += left / 4 * 4;
    left %= 4;
  }
  if (left == 5) multiply_rows<5, kVectors, kLanewise>(p, rows, left, lane);
  if (left == 3) multiply_rows<3, kVectors, kLanewise>(p, rows, left, lane);
  if (left == 2) multiply_rows<2, kVectors, kLanewise>(p, rows, left, lane);
  if (left == 1) multiply_rows<1, kVectors, kLanewise>(p, rows, left, lane);
}

template <int kPanels, bool kLanewise, int kRows = kBusySums, class T>
void multiply_whole_panels(const PanelProduct<T>& p, int64_t done = 0) {
  const int64_t count = (p.row_count - done) / kRows * kRows;
  if (count > 0) multiply_rows<kRows, kPanels, kLanewise>(p, p.rows + done, count, 0);
  if constexpr (kRows > 1) multiply_whole_panels<kPanels, kLanewise, kRows - 1>(p, done + count);
}

template <bool kLanewise, class T>
void multiply(const PanelProduct<T>& p) {
  if constexpr (kSpansPanels<T>) {
    p.lanes > kPanel<T> ? multiply_whole_panels<2, false>(p)
                        : multiply_whole_panels<1, kLanewise>(p);
  } else {
    int64_t lane = 0;
    for (; p.lanes - lane > kLanes<T>; lane += 2 * kLanes<T>) multiply_lanes<2, kLanewise>(p, lane);
    if (lane < p.lanes) multiply_lanes<1, kLanewise>(p, lane);
  }
}

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void multiply_panels(const PanelProduct<T>& product) {
  product.lanewise ? multiply<true>(product) : multiply<false>(product);
}

template void multiply_panels<kIsa>(const PanelProduct<float>&);
template void multiply_panels<kIsa>(const PanelProduct<double>&);

}  // namespace oarlock::cpu
