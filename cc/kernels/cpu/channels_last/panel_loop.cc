#include <cstdint>
#include <utility>

#include "cc/kernels/cpu/channels_last/finishing.h"
#include "cc/kernels/cpu/simd/prefetch.h"

namespace oarlock::cpu::channels_last {
namespace {

// A tile is one or two vectors wide. If each is a whole panel, there are registers for more rows,
// and a tile of one vector needs them so as not to wait for its own sums.
constexpr bool kSpansPanels = kWidth == kPanelWidth;
constexpr int kMostRows = kSpansPanels ? 8 : kTileRows;

int64_t panel_size(const PanelProduct& p) { return p.runs * p.run_length * kPanelWidth; }

// Weights come from memory once, so each tile asks for its share of the panels after its own.
struct Lookahead {
  uintptr_t address;
  uintptr_t step;
};

[[gnu::noinline, gnu::flatten]] void store_part(const PanelProduct& p, int64_t offset,
                                                const float* sums, int64_t count) {
  const Finisher finisher(p.finish, p.c);
  for_vectors<float>(count, [&](auto at) { finisher.store(offset, at, at.load(sums)); });
}

template <int kRows, int kVectors>
class Tile {
 public:
  Tile(const PanelProduct& p, int64_t row, int64_t column) {
    static constexpr float kZeros[kVectors * kWidth] = {};
    const float* bias = p.bias ? p.bias + column : kZeros;
    for_each([&](int, int v, Floats& sum) { sum = Floats::load_unaligned(bias + v * kWidth); });
    if (p.row_starts) {
#pragma GCC unroll 8
      for (int r = 0; r < kRows; ++r) rows_[r] = p.a + p.row_starts[row + r];
    } else {
      rows_[0] = p.a + row * p.a_row_stride;
#pragma GCC unroll 8
      for (int r = 1; r < kRows; ++r) rows_[r] = rows_[r - 1] + p.a_row_stride;
    }
  }

  // Adds the products of one element of each row and one row of weights, whose vectors are `gap`
  // apart.
  void add(int64_t k, const float* b, int64_t gap) {
    Floats factors[kVectors];
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; ++v) factors[v] = Floats::load_unaligned(b + v * gap);
    for_each([&](int r, int v, Floats& sum) { sum = fma(Floats(rows_[r][k]), factors[v], sum); });
  }

  void store(const PanelProduct& p, int64_t row, int64_t column) {
    const int64_t stride = p.c_row_stride, first = row * stride + column;
    if (p.columns - column >= kVectors * kWidth) [[likely]] {
      const Finisher finisher(p.finish, p.c);
      if (finisher.has_residual()) {
        for_each([&](int r, int v, Floats& sum) {
          sum = finisher.add_residual(first + r * stride, Whole<float>{v * kWidth}, sum);
        });
      }
      for_each([&](int r, int v, Floats& sum) {
        finisher.store_bounded(first + r * stride, Whole<float>{v * kWidth}, sum);
      });
      return;
    }
    if constexpr (kIsa == Isa::kAvx512) {
      // Masks make a part of a vector as cheap as the whole.
      const Finisher finisher(p.finish, p.c);
      for_each([&](int r, int v, Floats& sum) {
        const int64_t count = v + 1 < kVectors ? kWidth : p.columns - column - v * kWidth;
        finisher.store(first + r * stride, Part<float>{v * kWidth, count}, sum);
      });
      return;
    }
    float spilled[kRows][kVectors * kWidth];
    for_each([&](int r, int v, Floats& sum) { sum.store_unaligned(spilled[r] + v * kWidth); });
    for (int r = 0; r < kRows; ++r) {
      store_part(p, first + r * stride, spilled[r], p.columns - column);
    }
  }

 private:
  void for_each(auto visit) {
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) visit(r, v, sums_[r][v]);
    }
  }

  Floats sums_[kRows][kVectors];
  const float* rows_[kRows];
};

template <int kRows, int kVectors>
[[gnu::noinline, gnu::flatten]] void multiply_tiles(const PanelProduct& p, int64_t row,
                                                    int64_t end_row, int64_t column,
                                                    const float* panel, Lookahead& lookahead) {
  auto [ahead, step] = lookahead;
  const int64_t gap = kSpansPanels ? panel_size(p) : kWidth;
  for (; row < end_row; row += kRows) {
    Tile<kRows, kVectors> tile(p, row, column);
    const float* b = panel;
    for (int64_t run = 0; run < p.runs; ++run) {
      int64_t k = p.run_starts[run];
      const int64_t end = k + p.run_length;
      // Unrolled, it makes GCC spill the sums.
      do {
        prefetch<Cache::kSecond>(reinterpret_cast<const float*>(ahead), 0);
        if constexpr (kSpansPanels && kVectors == 2) {
          prefetch<Cache::kSecond>(reinterpret_cast<const float*>(ahead), gap);
        }
        tile.add(k, b, gap);
        b += kPanelWidth;
        ahead += step;
      } while (++k != end);
    }
    tile.store(p, row, column);
  }
  lookahead.address = ahead;
}

template <int kVectors, int... kIndices>
const auto* tiles_by_rows(std::integer_sequence<int, kIndices...>) {
  static constexpr decltype(&multiply_tiles<1, 1>) kTiles[] = {
      multiply_tiles<kIndices + 1, kVectors>...};
  return kTiles;
}

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void multiply_panels(const PanelProduct& p) {
  // Tiles are as even as can be, since one of few rows waits for its own sums.
  const int64_t tiles = count_parts(p.rows, kMostRows);
  const int64_t short_rows = p.rows / tiles, long_end = p.rows % tiles * (short_rows + 1);
  const int64_t size = panel_size(p), to_next = kSpansPanels ? 2 * size : size;
  constexpr std::make_integer_sequence<int, kMostRows> kRows;
  const uintptr_t step = count_parts(kPanelWidth * sizeof(float), tiles);

  for (int64_t column = 0; column < p.columns; column += 2 * kWidth) {
    const float* panel = p.panels + column / kPanelWidth * size;
    const auto* multiply =
        p.columns - column > kWidth ? tiles_by_rows<2>(kRows) : tiles_by_rows<1>(kRows);
    Lookahead lookahead{reinterpret_cast<uintptr_t>(panel) + to_next * sizeof(float), step};
    const float* b = panel + column % kPanelWidth;
    if (long_end > 0) multiply[short_rows](p, 0, long_end, column, b, lookahead);
    multiply[short_rows - 1](p, long_end, p.rows, column, b, lookahead);
  }
}

template void multiply_panels<kIsa, float>(const PanelProduct&);

}  // namespace oarlock::cpu::channels_last
