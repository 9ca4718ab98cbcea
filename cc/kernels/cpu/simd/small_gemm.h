// Matrix products too small or too thin to repay the packing that BLAS does.
#pragma once

#include <cstdint>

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
template <class T>
struct Product {
  int64_t m;
  int64_t n;
  int64_t k;
  Matrix<T> a;
  Matrix<T> b;
  T* c;
  int64_t c_row_stride;
  bool accumulate = false;
};

// Takes any strides, and k > 0. Call it through OARLOCK_SIMD. T is float or double.
template <Isa isa, class T>
void small_gemm(const Product<T>& product);

}  // namespace oarlock::cpu
