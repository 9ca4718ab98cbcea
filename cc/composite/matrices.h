// Notation for stacks of matrices, in composites and in gradient rules.
#pragma once

#include "cc/composite/rows.h"
#include "cc/infer_meta/matrices.h"

namespace oarlock::composite {

inline Tensor transposed(const Tensor& x) { return oarlock::matrix_transpose(x); }

// One matrix, with the dtype and device of `like`.
inline Tensor identity(int64_t rows, int64_t columns, const Tensor& like) {
  return eye(size_scalar(rows), {columns}, like.dtype(), like.device());
}
inline Tensor identity_like(const Tensor& x) { return identity(x.size(-2), x.size(-1), x); }

// A vector or a number for each matrix, in the shape that scales its rows, its columns or all of
// it.
inline Tensor per_row(const Tensor& x) { return unsqueeze(x, {-1}); }
inline Tensor per_column(const Tensor& x) { return unsqueeze(x, {-2}); }
inline Tensor per_matrix(const Tensor& x) { return per_row(per_row(x)); }

inline Tensor symmetric_from_lower(const Tensor& x) { return tril(x) + transposed(tril(x, -1)); }

// Row i of each result is row `order[i]`. The batches broadcast.
inline Tensor rows_in_order(const Tensor& x, const Tensor& order) {
  const Shape shape = broadcast_shapes(x.shape(), per_row(order).shape());
  return take_along_axis(expand(x, shape), expand(per_row(order), shape), -2, /*broadcast=*/false);
}

struct Triangle {
  Tensor solve(const Tensor& y) const { return triangular_solve(matrix, y, upper, false, unit); }
  Tensor solve_transposed(const Tensor& y) const {
    return triangular_solve(matrix, y, upper, true, unit);
  }
  // `y` times the inverse of the transpose.
  Tensor solve_rows(const Tensor& y) const { return transposed(solve(transposed(y))); }

  Tensor matrix;
  bool upper;
  bool unit = false;  // Its diagonal is taken as ones.
};

// For the gradient of matrices of this shape that were broadcast: the sum of `a @ b.T`.
inline Tensor summed_products(const Tensor& a, const Tensor& b, const Shape& shape) {
  if (shape.size() > 2 || a.rank() == 2) return summed_to(matmul(a, b, false, true), shape);
  const auto all_columns = [](const Tensor& x) { return flatten(transposed(x), 0, -2); };
  return matmul(all_columns(a), all_columns(b), true, false);
}

}  // namespace oarlock::composite
