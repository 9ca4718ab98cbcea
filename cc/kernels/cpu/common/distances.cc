#include "cc/kernels/cpu/common/distances.h"

#include <algorithm>
#include <cstdint>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/matrices.h"
#include "cc/kernels/cpu/simd/distance_sums.h"

namespace oarlock::cpu {

Tensor difference_sums_of_rows(const Tensor& x, const Tensor& y, bool squares) {
  const Tensor out = Tensor::empty(product_shape(x, transposed(y)), x.dtype());
  const auto for_whole_batch = [&](const Tensor& matrices) {
    Shape shape = out.shape();
    std::copy_n(matrices.shape().end() - 2, 2, shape.end() - 2);
    return contiguous(matrices.broadcast_to(shape));
  };
  const Tensor rows = for_whole_batch(x), columns = for_whole_batch(transposed(y));
  const int64_t m = x.size(-2), n = y.size(-2), k = x.size(-1);
  const int64_t bands = divide_up(m, kDistanceRows);
  visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    const int64_t grain = kGemmGrain / kDistanceRows / n / k;
    parallel_for(out.numel() / (m * n) * bands, grain, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t item = task / bands, first = task % bands * kDistanceRows;
        const int64_t row = item * m + first;
        const Product<T> band{.m = std::min(kDistanceRows, m - first),
                              .n = n,
                              .k = k,
                              .a = {rows.data<T>() + row * k, k, 1},
                              .b = {columns.data<T>() + item * k * n, n, 1},
                              .c = out.data<T>() + row * n,
                              .c_row_stride = n};
        OARLOCK_SIMD(distance_sums, T)(band, squares);
      }
    });
  });
  return out;
}

Tensor difference_sums_of_pairs(const Tensor& x, bool squares) {
  const int64_t n = x.size(0), k = x.size(1), bands = divide_up(n, kDistanceRows);
  const auto pairs_before = [n](int64_t row) { return row * (2 * n - row - 1) / 2; };
  const Tensor out = Tensor::empty({pairs_before(n)}, x.dtype());
  const Tensor rows = contiguous(x), columns = contiguous(transposed(x));
  visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    parallel_for(bands, kGemmGrain / kDistanceRows / n / k, [&](int64_t begin, int64_t end) {
      const Tensor sums = Tensor::empty({kDistanceRows, n}, x.dtype());
      for (int64_t task = begin; task < end; ++task) {
        // Long bands alternate with short ones, so that threads have equal shares.
        const int64_t first = (task % 2 == 0 ? task / 2 : bands - 1 - task / 2) * kDistanceRows;
        const Product<T> band{.m = std::min(kDistanceRows, n - first),
                              .n = n - first,
                              .k = k,
                              .a = {rows.data<T>() + first * k, k, 1},
                              .b = {columns.data<T>() + first, n, 1},
                              .c = sums.data<T>(),
                              .c_row_stride = n};
        OARLOCK_SIMD(distance_sums, T)(band, squares);
        for (int64_t r = 0; r < band.m; ++r) {
          std::copy_n(band.c + r * n + r + 1, band.n - r - 1,
                      out.data<T>() + pairs_before(first + r));
        }
      }
    });
  });
  return out;
}

}  // namespace oarlock::cpu
