#include "cc/kernels/cpu/simd/panels.h"
#include "cc/kernels/cpu/simd/wide_sums.h"

namespace oarlock::cpu {
namespace {

// Calls visit(its panel, row, column) for each pixel of a window.
template <class T, class Visit>
void for_each_pixel(const PanelPooling<T>& p, PoolSpan rows, PoolSpan columns, Visit visit) {
  for (int64_t y = rows.begin; y < rows.end; ++y) {
    const int64_t start = (y - p.rows.origin) * p.source_width - p.columns.origin;
    for (int64_t x = columns.begin; x < columns.end; ++x) {
      visit(p.source + (start + x) * kPanel<T>, y, x);
    }
  }
}

// The first of equal elements wins, and the last NaN.
template <class T>
void find_largest(const PanelPooling<T>& p, PoolSpan rows, PoolSpan columns, int64_t offset) {
  const bool empty = rows.begin == rows.end || columns.begin == columns.end;
  for (int64_t lane = 0; lane < p.lanes; lane += 2 * kLanes<T>) {
    const Vec<T> least(empty ? std::numeric_limits<T>::lowest() : -kInfinity<T>);
    const Vec<T> first(
        static_cast<T>(empty ? kNoPlace : rows.begin * p.plane_width + columns.begin));
    Vec<T> largest[] = {least, least}, best[] = {first, first};
    for_each_pixel(p, rows, columns, [&](const T* panel, int64_t y, int64_t x) {
      const Vec<T> place(static_cast<T>(y * p.plane_width + x));
#pragma GCC unroll 2
      for (int v = 0; v < 2; ++v) {
        const Vec<T> value = Vec<T>::load_unaligned(panel + lane + v * kLanes<T>);
        const auto wins = (value > largest[v]) | (value != value);
        largest[v] = select(wins, value, largest[v]);
        best[v] = select(wins, place, best[v]);
      }
    });
#pragma GCC unroll 2
    for (int v = 0; v < 2; ++v) {
      largest[v].store_unaligned(p.results + offset + lane + v * kLanes<T>);
      best[v].store_unaligned(p.places + offset + lane + v * kLanes<T>);
    }
  }
}

template <class T>
void find_mean(const PanelPooling<T>& p, PoolSpan rows, PoolSpan columns, int64_t offset) {
  constexpr int kVectors = kPanel<T> / kLanes<double>;
  Wide sums[kVectors];
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v) sums[v] = 0.0;
  for_each_pixel(p, rows, columns, [&](const T* panel, int64_t, int64_t) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) sums[v] += load_wide(panel + v * kLanes<double>);
  });
  const auto divisor = static_cast<double>(rows.divisor * columns.divisor);
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v) {
    // The rounding of the inverse is too small for a float to show.
    const Wide mean = std::is_same_v<T, float> ? sums[v] * (1 / divisor) : sums[v] / divisor;
    store_wide(p.results + offset + v * kLanes<double>, mean);
  }
}

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void pool_panels(const PanelPooling<T>& pooling) {
  const PanelPooling<T> p = pooling;
  int64_t offset = 0;
  for (int64_t row = 0; row < p.rows.count; ++row) {
    const PoolSpan rows = p.rows.spans[row];
    for (int64_t column = 0; column < p.columns.count; ++column, offset += kPanel<T>) {
      if (p.places != nullptr) {
        find_largest(p, rows, p.columns.spans[column], offset);
      } else {
        find_mean(p, rows, p.columns.spans[column], offset);
      }
    }
  }
}

template void pool_panels<kIsa>(const PanelPooling<float>&);
template void pool_panels<kIsa>(const PanelPooling<double>&);

}  // namespace oarlock::cpu
