// The form in which kernels work on both sparse layouts.
#pragma once

#include <cstdint>

#include "cc/core/tensor.h"

namespace oarlock::cpu::sparse {

// The position of an entry is its row-major offset within the sparse axes. Positions are int64
// vectors; these two check the indices that they are given.
Tensor coo_positions(const Tensor& indices, const Shape& shape);
Tensor csr_positions(const Tensor& crows, const Tensor& cols, const Shape& shape);

struct Entries {
  // Those that a sparse tensor stores.
  static Entries of(const Tensor& tensor);
  // Throws unless `tensor` has `sparse_dim` sparse axes.
  static Entries of(const Tensor& tensor, size_t sparse_dim);
  // Sorts copies of the positions and values, and sums the values of equal positions.
  static Entries merged(size_t sparse_dim, const Tensor& positions, const Tensor& values);

  Tensor to_sparse(Layout layout, const Shape& shape) const;
  void write_dense(const Tensor& out) const;

  size_t sparse_dim;
  Tensor positions;  // Ascending, with no repeats.
  Tensor values;     // Contiguous [entries, dense axes...].
};

size_t sparse_dim_of(const Tensor& tensor);
void check_sparse_dim(const Tensor& tensor, size_t sparse_dim);

// The values of Entries::of(tensor), with any strides, for ops that need no positions.
Tensor values_of(const Tensor& tensor);

// `dense` with its first `sparse_dim` axes merged, so that a position indexes the first.
Tensor by_position(const Tensor& dense, size_t sparse_dim);

// The values of a dense or sparse tensor at any positions; 0 where it stores nothing.
Tensor values_at(const Tensor& tensor, size_t sparse_dim, const Tensor& positions);

// A sparse tensor with the layout and positions of `pattern`.
Tensor with_values(const Tensor& pattern, const Tensor& values);

}  // namespace oarlock::cpu::sparse
