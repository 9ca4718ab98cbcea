#include "cc/kernels/cpu/common/unpacked_gemm.h"

#include <algorithm>

#include "cc/kernels/cpu/common/layouts.h"

namespace oarlock::cpu {
namespace {

// Below these, the narrower kernels are quicker.
constexpr int64_t kFewestRows = 5;
constexpr int64_t kFewestColumns = 9;
// Above these, packing pays. They are sizes of a weight, and of a weight's gradient.
constexpr int64_t kLargestB = 1 << 15;
constexpr int64_t kLargestC = 1 << 17;

// How much of k is summed in registers. More rows of b would leave the first-level cache.
constexpr int64_t kDepth = 128;

// Multiplies some rows of a by kDepth rows of b, from `level` on.
void multiply_block(const Product<float>& p, int64_t row, int64_t rows, int64_t level,
                    Fetcher& fetcher) {
  for (int64_t column = 0; column < p.n; column += kWideColumns) {
    float* const c = p.c + row * p.c_row_stride + column;
    const WideProduct piece{.m = rows,
                            .n = std::min(kWideColumns, p.n - column),
                            .k = std::min(kDepth, p.k - level),
                            .a = p.a.from(row, level),
                            .b = p.b.from(level, column).data,
                            .b_stride = p.b.row_stride,
                            .c = c,
                            .c_stride = p.c_row_stride,
                            .start = p.accumulate || level > 0 ? c : nullptr,
                            .start_stride = p.c_row_stride};
    wide_gemm(piece, fetcher);
  }
}

// For an a whose rows are contiguous.
void multiply_by_rows(const Product<float>& p) {
  constexpr int64_t kRows = 24 * kWideRows;
  for (int64_t row = 0; row < p.m; row += kRows) {
    const int64_t rows = std::min(kRows, p.m - row), next = row + rows;
    const int64_t next_rows = std::min(kRows, p.m - next);
    const Upcoming upcoming[] = {
        upcoming_rows(p.a.from(next, 0).data, next_rows, p.k, p.a.row_stride),
        upcoming_rows(p.c + next * p.c_row_stride, next_rows, p.n, p.c_row_stride)};
    Fetcher fetcher = next < p.m ? fetcher_for(upcoming, rows, p.n, p.k) : Fetcher{};
    for (int64_t level = 0; level < p.k; level += kDepth) {
      multiply_block(p, row, rows, level, fetcher);
    }
  }
}

// For an a whose columns are contiguous, as in the gradient of a weight.
void multiply_by_levels(const Product<float>& p) {
  for (int64_t level = 0; level < p.k; level += kDepth) {
    const int64_t next = std::min(level + kDepth, p.k), depth = std::min(kDepth, p.k - next);
    const Upcoming upcoming[] = {upcoming_rows(p.a.from(0, next).data, depth, p.m, p.a.col_stride),
                                 upcoming_rows(p.b.from(next, 0).data, depth, p.n, p.b.row_stride)};
    Fetcher fetcher = next < p.k ? fetcher_for(upcoming, p.m, p.n, kDepth) : Fetcher{};
    multiply_block(p, 0, p.m, level, fetcher);
  }
}

}  // namespace

bool unpacked_gemm(const Product<float>& p) {
  if (p.b.col_stride != 1 || p.m < kFewestRows || p.n < kFewestColumns || !use_avx512()) {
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

Fetcher fetcher_for(std::span<const Upcoming> upcoming, int64_t m, int64_t n, int64_t k) {
  // More requests would wait for one another, and hold up the product.
  constexpr int64_t kQuickestPace = 64;
  int64_t bytes = 0;
  for (const Upcoming& each : upcoming) bytes += each.rows * each.row_bytes;
  const int64_t terms = divide_up(m, kWideRows) * divide_up(n, kWideColumns) * k;
  return {.next = upcoming.data(),
          .end = upcoming.data() + upcoming.size(),
          .pace = std::min(bytes / terms + 1, kQuickestPace)};
}

}  // namespace oarlock::cpu
