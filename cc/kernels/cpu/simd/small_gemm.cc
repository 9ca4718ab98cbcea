#include "cc/kernels/cpu/simd/small_gemm.h"

#include "cc/kernels/cpu/simd/prefetch.h"
#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

// Up to this many rows, each element of b is used so seldom that reading b is the whole cost.
constexpr int64_t kThinRows = 4;
// How much of k is summed in registers before it is added to c.
constexpr int64_t kDepth = 256;
// The same where b streams from memory, so that few enough of its pages are open at once.
constexpr int64_t kStreamingDepth = 64;
constexpr int64_t kCachedBytes = 128 << 10;
// Sums up to this long are accurate enough without being taken in blocks.
constexpr int64_t kShortSum = 4096;

int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }

// What a tile does besides multiplying, as it reads each row of b.
struct NothingElse {
  void operator()(bool /*is_odd*/, const auto* /*row*/) const {}
};

// Sums kRows rows of c, from `row` on, in registers. `places` are the vectors of its n columns.
template <int kRows, class T, class Also, class... Places>
void multiply_tile(const Product<T>& panel, int64_t row, Also also, Places... places) {
  constexpr int kVectors = sizeof...(Places);
  const auto [a_start, a_row_stride, a_col_stride] = panel.a.from(row, 0);
  const int64_t b_row_stride = panel.b.row_stride;
  Vec<T> sums[kRows][kVectors];
#pragma GCC unroll 6
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; ++v) sums[r][v] = T{0};
  }

  const T* a = a_start;
  const T* b = panel.b.data;
  const auto add = [&](bool is_odd) {
    const Vec<T> factors[] = {places.load(b)...};
    also(is_odd, factors);
#pragma GCC unroll 6
    for (int r = 0; r < kRows; ++r) {
      const Vec<T> factor(a[r * a_row_stride]);
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) sums[r][v] = fma(factor, factors[v], sums[r][v]);
    }
    a += a_col_stride;
    b += b_row_stride;
  };
  if constexpr (std::is_same_v<Also, NothingElse>) {
    for (int64_t left = panel.k; left > 0; --left) add(false);
  } else {
    for (int64_t left = panel.k / 2; left > 0; --left) {
      add(false);
      add(true);
    }
    if (panel.k % 2 != 0) add(false);
  }

  const bool accumulate = panel.accumulate;
  const int64_t c_row_stride = panel.c_row_stride;
  T* c = panel.c + row * c_row_stride;
#pragma GCC unroll 6
  for (int r = 0; r < kRows; ++r, c += c_row_stride) {
    int v = 0;
    ((places.store(c, accumulate ? sums[r][v] + places.load(c) : sums[r][v]), ++v), ...);
  }
}

// How many of the rows that are left to take at once. Eight are better as four and four than as six
// and two.
int64_t tile_rows(int64_t left) { return left >= 6 && left != 8 ? 6 : left >= 4 ? 4 : 1; }

// Multiplies the next tile, and returns the row after it.
template <class T, class Also, class... Places>
int64_t multiply_next(const Product<T>& panel, int64_t row, Also also, Places... places) {
  const int64_t rows = tile_rows(panel.m - row);
  if (rows == 6) multiply_tile<6>(panel, row, also, places...);
  if (rows == 4) multiply_tile<4>(panel, row, also, places...);
  if (rows == 1) multiply_tile<1>(panel, row, also, places...);
  return row + rows;
}

template <class T, class... Places>
[[gnu::noinline, gnu::flatten]] void multiply_rows(const Product<T>& panel, int64_t row,
                                                   Places... places) {
  while (row < panel.m) row = multiply_next(panel, row, NothingElse(), places...);
}

// A panel is at most two vectors wide, and the rows of its b are contiguous.
template <class T>
void multiply_panel(const Product<T>& panel) {
  constexpr int64_t kWidth = kLanes<T>;
  if (panel.n == 2 * kWidth) return multiply_rows(panel, 0, Whole<T>{0}, Whole<T>{kWidth});
  if (panel.n <= kWidth) return multiply_rows(panel, 0, Part<T>{0, panel.n});
  multiply_rows(panel, 0, Whole<T>{0}, Part<T>{kWidth, panel.n - kWidth});
}

// For a whole panel whose b comes from memory. Its rows are far apart and would evict one another,
// so the first tile copies them to `packed` for the rest. Two tiles each ask for half of the panel
// that lies `ahead` elements on, which spreads the requests over the time that they take.
template <class T>
[[gnu::noinline, gnu::flatten]] void stream_panel(Product<T> panel, int64_t ahead, T* packed) {
  constexpr Whole<T> kLeft{0}, kRight{kLanes<T>};
  const Matrix<T> b = panel.b;
  T* copy = packed;
  const auto fetch = [&](bool is_odd, const Vec<T>*) {
    if (is_odd) return;
    prefetch<Cache::kSecond>(b.data, ahead);
    ahead += b.row_stride;
  };
  const bool has_three_tiles = panel.m > 12;
  const auto keep = [&](bool, const Vec<T>* row) {
    kLeft.store(copy, row[0]);
    kRight.store(copy, row[1]);
    copy += 2 * kLanes<T>;
  };
  const auto keep_and_fetch = [&](bool is_odd, const Vec<T>* row) {
    keep(is_odd, row);
    fetch(is_odd, row);
  };
  int64_t row = has_three_tiles ? multiply_next(panel, 0, keep, kLeft, kRight)
                                : multiply_next(panel, 0, keep_and_fetch, kLeft, kRight);
  panel.b = {packed, 2 * kLanes<T>, 1};
  for (int left = has_three_tiles ? 2 : 1; left > 0 && row < panel.m; --left) {
    row = multiply_next(panel, row, fetch, kLeft, kRight);
  }
  multiply_rows(panel, row, kLeft, kRight);
}

// Copies a panel's b to rows of two vectors.
template <class T>
void pack(Matrix<T> b, int64_t depth, int64_t width, T* packed) {
  constexpr int64_t kWidth = kLanes<T>;
  for (int64_t first = 0; first < width; first += kWidth) {
    const int64_t columns = lesser(kWidth, width - first);
    int64_t row = 0;
    for (; b.row_stride == 1 && columns == kWidth && row + kWidth <= depth; row += kWidth) {
      Vec<T> square[kWidth];
#pragma GCC unroll 8
      for (int i = 0; i < kWidth; ++i) square[i] = Whole<T>{0}.load(b.from(row, first + i).data);
      xsimd::transpose(square, square + kWidth);
#pragma GCC unroll 8
      for (int i = 0; i < kWidth; ++i)
        square[i].store_aligned(packed + (row + i) * 2 * kWidth + first);
    }
    for (; row < depth; ++row) {
      for (int64_t i = first; i < first + columns; ++i) {
        packed[row * 2 * kWidth + i] = *b.from(row, i).data;
      }
    }
  }
}

// For a whose rows and b whose columns are contiguous.
template <class T>
void multiply_by_dots(const Product<T>& p) {
  if (p.n >= 8 && p.k <= kShortSum) return dot_products<kIsa, T>(p);
  for (int64_t column = 0; column < p.n; ++column) {
    const T* b = p.b.from(0, column).data;
    for (int64_t row = 0; row < p.m; ++row) {
      const T* a = p.a.from(row, 0).data;
      const double dot = sum_vectors<T>(p.k, [&](auto at) { return at.load(a) * at.load(b); });
      T& c = p.c[row * p.c_row_stride + column];
      c = static_cast<T>(p.accumulate ? c + dot : dot);
    }
  }
}

// For a thin product whose b has contiguous rows: adds multiples of kLevels of them to c, which are
// `step` rows apart. See Note [Streams].
template <int kLevels, class T>
void add_rows(const Product<T>& p, int64_t level, int64_t step) {
  const T* b = p.b.from(level, 0).data;
  const int64_t b_step = step * p.b.row_stride, n = p.n;
  for (int64_t row = 0; row < p.m; ++row) {
    Vec<T> factors[kLevels];
#pragma GCC unroll 8
    for (int i = 0; i < kLevels; ++i) factors[i] = *p.a.from(row, level + i * step).data;
    T* c = p.c + row * p.c_row_stride;
    const auto add = [&](auto at) {
      Vec<T> sum = factors[0] * at.load(b);
#pragma GCC unroll 8
      for (int i = 1; i < kLevels; ++i) sum = fma(factors[i], at.load(b + i * b_step), sum);
      at.store(c, sum + at.load(c));
    };
    int64_t column = 0;
    for (; column + kLine<T> <= n; column += kLine<T>) {
      const int64_t ahead = column + kStreamLead<T>;
      const int64_t wanted = ahead < n ? ahead : ahead - n + p.b.row_stride;
#pragma GCC unroll 8
      for (int i = 0; i < kLevels; ++i) prefetch<Cache::kFirst>(b, i * b_step + wanted);
#pragma GCC unroll 4
      for (int64_t i = 0; i < kLine<T>; i += kLanes<T>) add(Whole<T>{column + i});
    }
    for (; column < n; column += kLanes<T>) add(Part<T>{column, lesser(kLanes<T>, n - column)});
  }
}

template <class T>
void multiply_by_rows(const Product<T>& p) {
  for (int64_t row = 0; row < p.m && !p.accumulate; ++row) {
    std::memset(p.c + row * p.c_row_stride, 0, p.n * sizeof(T));
  }
  const int64_t step = p.k / kStreams;
  for (int64_t level = 0; level < step; ++level) add_rows<kStreams>(p, level, step);
  for (int64_t level = kStreams * step; level < p.k; ++level) add_rows<1>(p, level, 0);
}

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void small_gemm(const Product<T>& p) {
  const bool thin = p.m <= kThinRows;
  if (thin && p.a.col_stride == 1 && p.b.row_stride == 1 && p.k >= kLanes<T>) {
    return multiply_by_dots(p);
  }
  constexpr int64_t kPanelWidth = 2 * kLanes<T>;
  const bool packs = p.b.col_stride != 1;
  const bool streams = !packs && p.n > 8 * kPanelWidth && p.k * p.n > kCachedBytes / int{sizeof(T)};
  // One row of a panel has too few sums to hide the latency of adding to them.
  const bool is_short_row = !packs && p.m < 4 && p.n >= 4 * kPanelWidth && p.k <= kShortSum;
  if ((thin && streams) || is_short_row) return multiply_by_rows(p);
  const int64_t depth = streams ? kStreamingDepth : kDepth;
  alignas(64) T packed[kDepth * kPanelWidth];
  Product<T> panel = p;
  for (int64_t level = 0; level < p.k; level += depth) {
    panel.k = lesser(depth, p.k - level);
    panel.a = p.a.from(0, level);
    for (int64_t column = 0; column < p.n; column += kPanelWidth) {
      panel.n = lesser(kPanelWidth, p.n - column);
      panel.b = p.b.from(level, column);
      panel.c = p.c + column;
      if (packs) {
        pack(panel.b, panel.k, panel.n, packed);
        panel.b = {packed, kPanelWidth, 1};
      }
      // Two cache lines on, which may be in the next rows.
      const int64_t next =
          2 * kLine<T> - (column + 2 * kLine<T> < p.n ? 0 : p.n - depth * p.b.row_stride);
      streams&& panel.n == kPanelWidth ? stream_panel(panel, next, packed) : multiply_panel(panel);
    }
    panel.accumulate = true;
  }
}

template void small_gemm<kIsa>(const Product<float>&);
template void small_gemm<kIsa>(const Product<double>&);

}  // namespace oarlock::cpu
