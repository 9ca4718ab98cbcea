// Matrix products of tensors, for the kernels of matmul, linear and their gradients.
#pragma once

#include "cc/core/tensor.h"
#include "cc/kernels/cpu/simd/small_gemm.h"

namespace oarlock::cpu {

// The last two dimensions of a tensor.
template <class T>
Matrix<T> matrix_of(const Tensor& x) {
  return {x.data<T>(), x.strides()[x.rank() - 2], x.strides()[x.rank() - 1]};
}

// A view with the last two dimensions swapped.
Tensor transposed(const Tensor& x);

// An operand of matmul as a stack of matrices: a vector is a row on the left, a column on the
// right.
Tensor left_matrices(const Tensor& x, bool transpose);
Tensor right_matrices(const Tensor& y, bool transpose);

// `x` as one matrix, with every dimension but the last merged. It is a view where strides allow.
Tensor as_rows(const Tensor& x);

// The shape of the stack of products of `a` and `b`.
Shape product_shape(const Tensor& a, const Tensor& b);

// Writes that stack to `out`, which is contiguous and of any shape with as many elements. For
// narrow operands it may have the dtype that they are computed in.
void multiply_matrices(const Tensor& a, const Tensor& b, const Tensor& out);

}  // namespace oarlock::cpu
