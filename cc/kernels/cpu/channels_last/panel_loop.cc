#include <cstdint>

#include "cc/kernels/cpu/channels_last/finishing.h"

namespace oarlock::cpu::channels_last {
namespace {

// Weights come from memory once, so each tile asks for its share of the panel after its own.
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
#pragma GCC unroll 6
      for (int r = 0; r < kRows; ++r) rows_[r] = p.a + p.row_starts[row + r];
    } else {
      rows_[0] = p.a + row * p.a_row_stride;
#pragma GCC unroll 6
      for (int r = 1; r < kRows; ++r) rows_[r] = rows_[r - 1] + p.a_row_stride;
    }
  }

  // Adds the products of one element of each row and one row of a panel.
  void add(int64_t k, const float* b) {
    Floats factors[kVectors];
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; ++v) factors[v] = Floats::load_unaligned(b + v * kWidth);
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
    float spilled[kRows][kVectors * kWidth];
    for_each([&](int r, int v, Floats& sum) { sum.store_unaligned(spilled[r] + v * kWidth); });
    for (int r = 0; r < kRows; ++r) {
      store_part(p, first + r * stride, spilled[r], p.columns - column);
    }
  }

 private:
  void for_each(auto visit) {
#pragma GCC unroll 6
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
  for (; row < end_row; row += kRows) {
    Tile<kRows, kVectors> tile(p, row, column);
    const float* b = panel;
    for (int64_t run = 0; run < p.runs; ++run) {
      int64_t k = p.run_starts[run];
      const int64_t end = k + p.run_length;
      // Unrolled, it makes GCC spill the sums.
      do {
        __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
        tile.add(k, b);
        b += kPanelWidth;
        ahead += step;
      } while (++k != end);
    }
    tile.store(p, row, column);
  }
  lookahead.address = ahead;
}

template <int kVectors>
constexpr decltype(&multiply_tiles<1, 1>) kTilesByRows[kTileRows] = {
    multiply_tiles<1, kVectors>, multiply_tiles<2, kVectors>, multiply_tiles<3, kVectors>,
    multiply_tiles<4, kVectors>, multiply_tiles<5, kVectors>, multiply_tiles<6, kVectors>};

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void multiply_panels(const PanelProduct& p) {
  // Tiles are as even as can be, since one of few rows waits for its own sums.
  const int64_t tiles = count_parts(p.rows, kTileRows);
  const int64_t short_rows = p.rows / tiles, long_end = p.rows % tiles * (short_rows + 1);
  const int64_t panel_size = p.runs * p.run_length * kPanelWidth;
  const uintptr_t step = count_parts(kPanelWidth * sizeof(float), tiles);

  for (int64_t column = 0; column < p.columns; column += 2 * kWidth) {
    const float* panel = p.panels + column / kPanelWidth * panel_size;
    const auto* multiply = p.columns - column > kWidth ? kTilesByRows<2> : kTilesByRows<1>;
    Lookahead lookahead{reinterpret_cast<uintptr_t>(panel + panel_size), step};
    const float* b = panel + column % kPanelWidth;
    if (long_end > 0) multiply[short_rows](p, 0, long_end, column, b, lookahead);
    multiply[short_rows - 1](p, long_end, p.rows, column, b, lookahead);
  }
}

template void multiply_panels<kIsa, float>(const PanelProduct&);

}  // namespace oarlock::cpu::channels_last
