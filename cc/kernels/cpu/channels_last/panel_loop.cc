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
[[gnu::noinline, gnu::flatten]] void multiply_tile(const PanelProduct& p, int64_t row,
                                                   int64_t column, const float* b,
                                                   Lookahead& lookahead) {
  Floats sums[kRows][kVectors];
  const float* rows[kRows];
#pragma GCC unroll 6
  for (int r = 0; r < kRows; ++r) {
    rows[r] = p.a + (p.row_starts ? p.row_starts[row + r] : (row + r) * p.a_row_stride);
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; ++v) {
      sums[r][v] = p.bias ? Floats::load_unaligned(p.bias + column + v * kWidth) : Floats(0.0f);
    }
  }

  auto [ahead, step] = lookahead;
  for (int64_t run = 0; run < p.runs; ++run) {
    int64_t k = p.run_starts[run];
    const int64_t end = k + p.run_length;
    do {
      __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
      Floats factors[kVectors];
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) factors[v] = Floats::load_unaligned(b + v * kWidth);
#pragma GCC unroll 6
      for (int r = 0; r < kRows; ++r) {
        const Floats factor(rows[r][k]);
#pragma GCC unroll 2
        for (int v = 0; v < kVectors; ++v) sums[r][v] = fma(factor, factors[v], sums[r][v]);
      }
      b += kPanelWidth;
      ahead += step;
    } while (++k != end);
  }
  lookahead.address = ahead;

  const int64_t stride = p.c_row_stride, first = row * stride + column;
  if (p.columns - column >= kVectors * kWidth) [[likely]] {
    const Finisher finisher(p.finish, p.c);
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) {
        finisher.store(first + r * stride, Whole<float>{v * kWidth}, sums[r][v]);
      }
    }
    return;
  }
  float spilled[kRows][kVectors * kWidth];
#pragma GCC unroll 6
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; ++v) sums[r][v].store_unaligned(spilled[r] + v * kWidth);
  }
  for (int r = 0; r < kRows; ++r) store_part(p, first + r * stride, spilled[r], p.columns - column);
}

template <int kVectors>
constexpr decltype(&multiply_tile<1, 1>) kTilesByRows[kTileRows] = {
    multiply_tile<1, kVectors>, multiply_tile<2, kVectors>, multiply_tile<3, kVectors>,
    multiply_tile<4, kVectors>, multiply_tile<5, kVectors>, multiply_tile<6, kVectors>};

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void multiply_panels(const PanelProduct& p) {
  // Tiles are as even as can be, since one of few rows waits for its own sums.
  const int64_t tiles = count_parts(p.rows, kTileRows);
  const int64_t short_rows = p.rows / tiles, long_tiles = p.rows % tiles;
  const int64_t panel_size = p.runs * p.run_length * kPanelWidth;
  const uintptr_t step = count_parts(kPanelWidth * sizeof(float), tiles);

  for (int64_t column = 0; column < p.columns; column += 2 * kWidth) {
    const float* panel = p.panels + column / kPanelWidth * panel_size;
    const auto* multiply = p.columns - column > kWidth ? kTilesByRows<2> : kTilesByRows<1>;
    Lookahead lookahead{reinterpret_cast<uintptr_t>(panel + panel_size), step};
    for (int64_t tile = 0, row = 0; tile < tiles; ++tile) {
      const int64_t rows = short_rows + (tile < long_tiles);
      multiply[rows - 1](p, row, column, panel + column % kPanelWidth, lookahead);
      row += rows;
    }
  }
}

template void multiply_panels<kIsa, float>(const PanelProduct&);

}  // namespace oarlock::cpu::channels_last
