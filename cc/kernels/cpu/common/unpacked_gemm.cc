#include "cc/kernels/cpu/common/unpacked_gemm.h"

#include <algorithm>
#include <iterator>

#include "cc/kernels/cpu/common/blas.h"

namespace oarlock::cpu {
namespace {

// OpenBLAS takes six rows at a time, in vectors of sixteen.
constexpr int64_t kRowUnit = 6;
constexpr int64_t kLanes = 16;
// For a last vector that is no fuller than this, it allocates memory and does not check the result.
constexpr int64_t kShortTail = 8;

// Below these, our own kernels are quicker.
constexpr int64_t kFewestRows = 5;
constexpr int64_t kLeastWork = 1 << 13;
// Above these, packing pays. They are sizes of a weight, and of a weight's gradient.
constexpr int64_t kLargestB = 1 << 15;
constexpr int64_t kLargestC = 1 << 17;

Product<float> part_of(const Product<float>& p, int64_t row, int64_t rows, int64_t column,
                       int64_t columns) {
  return {std::min(rows, p.m - row),
          std::min(columns, p.n - column),
          p.k,
          p.a.from(row, 0),
          p.b.from(0, column),
          p.c + row * p.c_row_stride + column,
          p.c_row_stride,
          p.accumulate};
}

Product<float> levels_of(Product<float> p, int64_t level, int64_t depth) {
  p.k = std::min(depth, p.k - level);
  p.a = p.a.from(0, level);
  p.b = p.b.from(level, 0);
  p.accumulate |= level > 0;
  return p;
}

// For an a whose rows are contiguous.
void multiply_by_rows(const Product<float>& p) {
  constexpr int64_t kRows = 16 * kRowUnit, kDepth = 256;
  for (int64_t row = 0; row < p.m; row += kRows) {
    const Product<float> block = part_of(p, row, kRows, 0, p.n);
    const bool is_last = row + kRows >= p.m;
    const Product<float> next = part_of(p, is_last ? row : row + kRows, kRows, 0, p.n);
    const Upcoming upcoming[] = {Upcoming::of(next.a.data, next.m, p.k, p.a.row_stride),
                                 Upcoming::of(next.c, next.m, p.n, p.c_row_stride)};
    Fetcher fetcher({upcoming, is_last ? 0 : std::size(upcoming)}, block.m * p.n * p.k);
    for (int64_t column = 0; column < p.n; column += kUnpackedColumns) {
      const Product<float> panel = part_of(block, 0, block.m, column, kUnpackedColumns);
      for (int64_t level = 0; level < p.k; level += kDepth) {
        multiply_in_strips(levels_of(panel, level, kDepth), fetcher);
      }
    }
  }
}

// For an a whose columns are contiguous, as in the gradient of a weight.
void multiply_by_levels(const Product<float>& p) {
  constexpr int64_t kColumns = 512, kCachedElements = 1 << 14;
  // More rows of a and b, which are far apart, would evict one another.
  const int64_t depth = (p.m + p.n) * p.k <= kCachedElements ? 256 : 64;
  for (int64_t level = 0; level < p.k; level += depth) {
    const Product<float> slice = levels_of(p, level, depth);
    const bool is_last = level + depth >= p.k;
    const Product<float> next = levels_of(p, is_last ? level : level + depth, depth);
    const Upcoming upcoming[] = {Upcoming::of(next.a.data, next.k, p.m, p.a.col_stride),
                                 Upcoming::of(next.b.data, next.k, p.n, p.b.row_stride)};
    Fetcher fetcher({upcoming, is_last ? 0 : std::size(upcoming)}, p.m * p.n * slice.k);
    for (int64_t column = 0; column < p.n; column += kColumns) {
      multiply_in_strips(part_of(slice, 0, p.m, column, kColumns), fetcher);
    }
  }
}

}  // namespace

bool has_unpacked_gemm(int64_t columns) { return columns >= kLanes && blas_has_small_kernels(); }

bool unpacked_gemm(const Product<float>& p) {
  if (p.b.col_stride != 1 || p.m < kFewestRows || !has_unpacked_gemm(p.n) ||
      static_cast<double>(p.m) * p.n * p.k < kLeastWork) {
    return false;
  }
  if (p.a.col_stride == 1 && p.k * p.n <= kLargestB) {
    multiply_by_rows(p);
  } else if (p.a.row_stride == 1 && p.m * p.n <= kLargestC) {
    multiply_by_levels(p);
  } else {
    return false;
  }
  return true;
}

void multiply_in_strips(const Product<float>& p, Fetcher& fetcher) {
  const int64_t tail = p.n % kLanes <= kShortTail ? p.n % kLanes : 0, columns = p.n - tail;
  const int64_t work_per_row = p.n * p.k;
  const int64_t most_rows = kSmallBlasWork / work_per_row / kRowUnit * kRowUnit;
  for (int64_t row = 0; row < p.m && columns > 0;) {
    const Product<float> strip =
        part_of(p, row, fetcher.is_done() ? most_rows : 2 * kRowUnit, 0, columns);
    fetcher.fetch_during(strip.m * work_per_row);
    if (!small_blas_gemm(strip)) OARLOCK_SIMD(small_gemm, float)(strip);
    row += strip.m;
  }
  if (tail > 0) OARLOCK_SIMD(small_gemm, float)(part_of(p, 0, p.m, columns, tail));
}

}  // namespace oarlock::cpu
