#include "cc/kernels/cpu/backward/simd/panel_product.h"

#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

// Sums kRows rows of c in registers. `places` are the vectors of its columns from `column` on.
template <int kRows, class T, class... Places>
void multiply_tile(const PanelProduct<T>& p, int64_t row, int64_t column, Places... places) {
  constexpr int kVectors = sizeof...(Places);
  constexpr int64_t kPanel = kPanelColumns<T>;
  Vec<T> sums[kRows][kVectors];
#pragma GCC unroll 6
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; ++v) sums[r][v] = T{0};
  }

  const int64_t a_stride = p.a_stride, b_stride = p.b_stride;
  const T* a = p.a + row * a_stride;
  const T* b = p.b + column / kPanel * p.panel_stride + column % kPanel;
  const T* const end = a + p.k;
#pragma GCC unroll 2
  for (; a < end; ++a, b += b_stride) {
    const Vec<T> factors[] = {places.load(b)...};
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r) {
      const Vec<T> factor(a[r * a_stride]);
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) sums[r][v] = fma(factor, factors[v], sums[r][v]);
    }
  }

  if (p.start != nullptr) {
    const T* start = p.start + row * p.start_stride + column;
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r, start += p.start_stride) {
      int v = 0;
      ((sums[r][v++] += places.load(start)), ...);
    }
  }
  const int64_t c_stride = p.c_stride;
  T* c = p.c + row * c_stride + column;
#pragma GCC unroll 6
  for (int r = 0; r < kRows; ++r, c += c_stride) {
    int v = 0;
    (places.store(c, sums[r][v++]), ...);
  }
}

// The rows of a stay in the first-level cache while b streams past.
template <int kRows, class T>
[[gnu::noinline, gnu::flatten]] void multiply_rows(const PanelProduct<T>& p, int64_t row) {
  constexpr int64_t kWidth = kLanes<T>;
  int64_t column = 0;
  for (; column + 2 * kWidth <= p.n; column += 2 * kWidth) {
    multiply_tile<kRows>(p, row, column, Whole<T>{0}, Whole<T>{kWidth});
  }
  if (const int64_t left = p.n - column; left > kWidth) {
    multiply_tile<kRows>(p, row, column, Whole<T>{0}, Part<T>{kWidth, left - kWidth});
  } else if (left > 0) {
    multiply_tile<kRows>(p, row, column, Part<T>{0, left});
  }
}

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void multiply_by_panels(const PanelProduct<T>& p) {
  // Fewer than four rows cannot hide the latency of their sums, so the last are shared out evenly.
  for (int64_t row = 0; row < p.m;) {
    const int64_t left = p.m - row;
    const int64_t rows = left <= 6 ? left : left < 10 ? 4 : 6;
    if (rows == 6) multiply_rows<6>(p, row);
    if (rows == 5) multiply_rows<5>(p, row);
    if (rows == 4) multiply_rows<4>(p, row);
    if (rows == 3) multiply_rows<3>(p, row);
    if (rows == 2) multiply_rows<2>(p, row);
    if (rows == 1) multiply_rows<1>(p, row);
    row += rows;
  }
}

template <Isa isa, class T>
[[gnu::flatten]] void pack_panel(Matrix<T> b, int64_t rows, int64_t columns, T* panel,
                                 int64_t stride) {
  constexpr int64_t kWidth = kLanes<T>;
  const auto at = [&](int64_t row, int64_t column) {
    return b.data + row * b.row_stride + column * b.col_stride;
  };
  if (b.col_stride == 1) {
    for (int64_t row = 0; row < rows; ++row) {
      for_vectors<T>(
          columns, [&](auto place) { place.store(panel + row * stride, place.load(at(row, 0))); });
    }
    return;
  }
  for (int64_t first = 0; first < columns; first += kWidth) {
    const int64_t last = first + kWidth < columns ? first + kWidth : columns;
    int64_t row = 0;
    for (; b.row_stride == 1 && last - first == kWidth && row + kWidth <= rows; row += kWidth) {
      Vec<T> square[kWidth];
#pragma GCC unroll 8
      for (int i = 0; i < kWidth; ++i) square[i] = Whole<T>{0}.load(at(row, first + i));
      xsimd::transpose(square, square + kWidth);
#pragma GCC unroll 8
      for (int i = 0; i < kWidth; ++i) square[i].store_aligned(panel + (row + i) * stride + first);
    }
    for (; row < rows; ++row) {
      for (int64_t i = first; i < last; ++i) panel[row * stride + i] = *at(row, i);
    }
  }
}

#define OARLOCK_INSTANTIATE(T)                                    \
  template void multiply_by_panels<kIsa>(const PanelProduct<T>&); \
  template void pack_panel<kIsa>(Matrix<T>, int64_t, int64_t, T*, int64_t);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)

}  // namespace oarlock::cpu
