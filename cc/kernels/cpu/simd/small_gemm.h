// Matrix products too small or too thin to repay the packing that BLAS does.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

// Elements to read as a matrix. Strides count elements.
template <class T>
struct Matrix {
  const T* data;
  int64_t row_stride;
  int64_t col_stride;

  Matrix transposed() const { return {data, col_stride, row_stride}; }
  // The part that starts at this row and column.
  Matrix from(int64_t row, int64_t column) const {
    return {data + row * row_stride + column * col_stride, row_stride, col_stride};
  }
};

// c = a b, or c += a b, where a is m x k and b is k x n.
template <class T, class Stored = T>
struct Product {
  int64_t m;
  int64_t n;
  int64_t k;
  Matrix<T> a;
  Matrix<Stored> b;
  T* c;
  int64_t c_row_stride;
  bool accumulate = false;
};

// Takes any strides, and k > 0. Call it through OARLOCK_SIMD. T is float or double.
template <Isa isa, class T>
void small_gemm(const Product<T>& product);

template <class Stored>
using SumType = std::conditional_t<std::is_same_v<Stored, double>, double, float>;

// For an a of few rows, which are contiguous, as the columns of b are. Each element of b is widened
// as it is read. Stored is float, double, bfloat16 or int8_t.
template <Isa isa, class Stored>
void dot_products(const Product<SumType<Stored>, Stored>& product);

}  // namespace oarlock::cpu
