#include "cc/kernels/cpu/common/integer_gemm.h"

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "cc/core/tensor.h"
#include "cc/kernels/cpu/common/gemm.h"

namespace oarlock::cpu {
namespace {

// The side of the blocks that are converted to double, and the least that repays it.
constexpr int64_t kBlock = 256;
constexpr int64_t kFewest = 8;

// This and multiply_block add the product to c.
template <class T>
void multiply_one_by_one(const Product<T> p) {
  using Wrapping = std::make_unsigned_t<T>;
  for (int64_t row = 0; row < p.m; ++row) {
    T* c = p.c + row * p.c_row_stride;
    for (int64_t level = 0; level < p.k; ++level) {
      const auto factor = static_cast<Wrapping>(*p.a.from(row, level).data);
      for (int64_t column = 0; column < p.n; ++column) {
        c[column] = static_cast<T>(c[column] + factor * *p.b.from(level, column).data);
      }
    }
  }
}

// Copies to contiguous rows. Returns a bound on the sizes, which is at most twice the largest.
template <class T>
double convert(Matrix<T> from, int64_t rows, int64_t columns, double* to) {
  T bits = 0;
  for (int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
    for (int64_t column = 0; column < columns; ++column) {
      const T value = *from.from(row, column).data;
      bits |= value < 0 ? ~value : value;
      *to++ = static_cast<double>(value);
    }
  }
  return static_cast<double>(bits) + 1;
}

// Vectors multiply doubles many times faster, and exactly while no sum can pass 2^53.
template <class T>
void multiply_block(const Product<T> p, double* scratch) {
  double *a = scratch, *b = a + p.m * p.k, *sums = b + p.k * p.n;
  const double bound = convert(p.a, p.m, p.k, a) * convert(p.b, p.k, p.n, b) * p.k;
  if (bound >= 0x1p53) return multiply_one_by_one(p);
  gemm_tile<double>({p.m, p.n, p.k, {a, p.k, 1}, {b, p.n, 1}, sums, p.n}, {0, 0, p.m, p.n});
  for (int64_t row = 0; row < p.m; ++row, sums += p.n) {
    T* c = p.c + row * p.c_row_stride;
    for (int64_t column = 0; column < p.n; ++column) {
      c[column] =
          static_cast<T>(static_cast<uint64_t>(c[column]) + static_cast<int64_t>(sums[column]));
    }
  }
}

}  // namespace

template <class T>
void integer_gemm(const Product<T>& p) {
  for (int64_t row = 0; row < p.m && !p.accumulate; ++row) {
    std::fill_n(p.c + row * p.c_row_stride, p.n, 0);
  }
  if (std::min({p.m, p.n, p.k}) < kFewest) return multiply_one_by_one(p);
  const auto side = [](int64_t size) { return std::min(size, kBlock); };
  const Tensor scratch =
      Tensor::empty({side(p.m) * side(p.n) + (side(p.m) + side(p.n)) * side(p.k)}, DType::FLOAT64);
  for (int64_t row = 0; row < p.m; row += kBlock) {
    for (int64_t column = 0; column < p.n; column += kBlock) {
      for (int64_t level = 0; level < p.k; level += kBlock) {
        multiply_block<T>(
            {side(p.m - row), side(p.n - column), side(p.k - level), p.a.from(row, level),
             p.b.from(level, column), p.c + row * p.c_row_stride + column, p.c_row_stride},
            scratch.data<double>());
      }
    }
  }
}

template void integer_gemm(const Product<int32_t>&);
template void integer_gemm(const Product<int64_t>&);

}  // namespace oarlock::cpu
