#include "cc/kernels/cpu/common/gemm.h"

#include <algorithm>
#include <type_traits>

#include "cc/core/storage.h"
#include "cc/kernels/cpu/common/blas.h"
#include "cc/kernels/cpu/common/integer_gemm.h"
#include "cc/kernels/cpu/common/unpacked_gemm.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {
namespace {

// Tiles start at multiples of these, which suit the register blocks and the cache lines.
constexpr int64_t kRowUnit = 8;
constexpr int64_t kColumnUnit = 16;

// Reading b costs as much as multiplying it by about this many rows.
constexpr int64_t kRowsWorthOfReading = 8;

// Whether each element is used often enough, and from far enough away, to repay packing it.
template <class T>
bool suits_blas(const Product<T>& p) {
  const int64_t most_rows_unpacked = p.b.col_stride == 1 && p.n > 128 ? 48 : 16;
  return p.m > most_rows_unpacked && p.n > 16 &&
         std::max({p.m * p.k, p.k * p.n, p.m * p.n}) > 128 * 128;
}

}  // namespace

Tiles::Tiles(int64_t m, int64_t n, int64_t k) : m_(m), n_(n) {
  const double work = static_cast<double>(std::max(m, kRowsWorthOfReading)) * n * k;
  if (work <= kGemmGrain) return;
  const auto threads = static_cast<int64_t>(std::min<double>(num_threads(), work / kGemmGrain + 1));
  // Of the grids that use the most threads, the one whose tiles have least of a and b to read.
  for (int64_t down = 1; down <= std::min(threads, m / kRowUnit + 1); ++down) {
    const int64_t across = std::min(threads / down, n / kColumnUnit + 1);
    const bool reads_less = m / down + n / across <= m / down_ + n / across_;
    if (down * across > count() || (down * across == count() && reads_less)) {
      down_ = down;
      across_ = across;
    }
  }
}

Tile Tiles::operator[](int64_t index) const {
  if (count() == 1) return {0, 0, m_, n_};
  const auto edge = [](int64_t size, int64_t part, int64_t parts, int64_t unit) {
    return part == parts ? size : std::min(size, (size * part / parts + unit / 2) / unit * unit);
  };
  const int64_t row = edge(m_, index / across_, down_, kRowUnit);
  const int64_t column = edge(n_, index % across_, across_, kColumnUnit);
  return {row, column, edge(m_, index / across_ + 1, down_, kRowUnit) - row,
          edge(n_, index % across_ + 1, across_, kColumnUnit) - column};
}

template <class T>
void gemm_tile(const Product<T>& whole, const Tile& tile) {
  if (tile.rows == 0 || tile.columns == 0) return;
  Product<T> p = whole;
  p.m = tile.rows;
  p.n = tile.columns;
  p.c += tile.row * p.c_row_stride + tile.column;
  if (p.k == 0) {
    for (int64_t row = 0; row < p.m && !p.accumulate; ++row) {
      std::fill_n(p.c + row * p.c_row_stride, p.n, 0);
    }
    return;
  }
  p.a = p.a.from(tile.row, 0);
  p.b = p.b.from(0, tile.column);
  if constexpr (std::is_integral_v<T>) {
    integer_gemm(p);
  } else {
    if (p.n == 1 && p.c_row_stride == 1) {
      // A column would fill one lane of each vector. Its transpose is the same memory.
      p = {1, p.m, p.k, p.b.transposed(), p.a.transposed(), p.c, p.m, p.accumulate};
    }
    if constexpr (std::is_same_v<T, float>) {
      if (unpacked_gemm(p)) return;
    }
    if (!suits_blas(p) || !blas_gemm(p)) OARLOCK_SIMD(small_gemm, T)(p);
  }
}

template <class T>
bool gemm_by_depth(const Product<T>& p, const T* bias) {
  constexpr int64_t kMostRows = 4, kPageBytes = 4096;
  if (std::is_integral_v<T> || p.m > kMostRows || p.b.col_stride != 1 || p.n < 64) return false;
  const int64_t parts = Tiles(p.m, p.n, p.k).count();
  if (parts == 1 || p.n / parts * int{sizeof(T)} >= kPageBytes || p.k < 32 * parts) return false;
  // Rows start on cache lines, so that no two threads write to one.
  const int64_t stride = (p.n + kColumnUnit - 1) / kColumnUnit * kColumnUnit;
  const Storage memory = Storage::allocate(parts * p.m * stride * sizeof(T), Device::cpu());
  T* const sums = static_cast<T*>(memory.data());
  parallel_for(parts, 1, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      const int64_t level = p.k * part / parts, depth = p.k * (part + 1) / parts - level;
      gemm_tile<T>({p.m, p.n, depth, p.a.from(0, level), p.b.from(level, 0),
                    sums + part * p.m * stride, stride},
                   {0, 0, p.m, p.n});
    }
  });
  for (int64_t row = 0; row < p.m; ++row) {
    T* c = p.c + row * p.c_row_stride;
    const T* total = bias != nullptr ? bias : p.accumulate ? c : nullptr;
    for (int64_t part = 0; part < parts; ++part) {
      const T* term = sums + (part * p.m + row) * stride;
      const void* inputs[] = {total, term};
      if (total != nullptr) span_loop<Loop::add>(dtype_of<T>)(inputs, 0, c, p.n);
      total = total != nullptr ? c : term;
    }
  }
  return true;
}

template <class T>
void gemm(int64_t m, int64_t n, int64_t k, Matrix<T> a, Matrix<T> b, T* c, int64_t c_row_stride,
          bool accumulate) {
  const Product<T> product{m, n, k, a, b, c, c_row_stride, accumulate};
  if (gemm_by_depth(product)) return;
  for_each_tile(m, n, k, [&](const Tile& tile) { gemm_tile(product, tile); });
}

#define OARLOCK_INSTANTIATE(T)                              \
  template void gemm_tile(const Product<T>&, const Tile&);  \
  template bool gemm_by_depth(const Product<T>&, const T*); \
  template void gemm(int64_t, int64_t, int64_t, Matrix<T>, Matrix<T>, T*, int64_t, bool);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)
OARLOCK_INSTANTIATE(int32_t)
OARLOCK_INSTANTIATE(int64_t)

}  // namespace oarlock::cpu
