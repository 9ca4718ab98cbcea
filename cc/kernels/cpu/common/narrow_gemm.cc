#include "cc/kernels/cpu/common/narrow_gemm.h"

#include <algorithm>

namespace oarlock::cpu {
namespace {

// Large enough that widening a block costs little beside multiplying by it, and small enough that
// the three blocks stay in the second-level cache.
constexpr int64_t kBlockRows = 256;
constexpr int64_t kBlockColumns = 384;
constexpr int64_t kBlockDepth = 256;

// The block keeps its orientation, so that whole runs are converted.
template <class T>
Matrix<T> widen_block(const StoredMatrix& matrix, const Tile& block, T* buffer) {
  const std::byte* corner = matrix.at(block.row, block.column);
  const auto [dtype, row_stride, column_stride] = matrix.layout;
  if (row_stride == 1 && (column_stride != 1 || block.columns == 1)) {
    detail::copy_block(buffer, {dtype_of<T>, block.rows}, corner, {dtype, column_stride},
                       block.columns, block.rows);
    return {buffer, 1, block.rows};
  }
  detail::copy_block(buffer, {dtype_of<T>, block.columns}, corner, matrix.layout, block.rows,
                     block.columns);
  return {buffer, block.columns, 1};
}

template <class T>
void multiply_blocks(const NarrowProduct& p, const Tile& tile) {
  const int64_t most_rows = std::min(kBlockRows, tile.rows);
  const int64_t most_columns = std::min(kBlockColumns, tile.columns);
  const int64_t most_depth = std::min(kBlockDepth, p.k);
  const Tensor scratch = Tensor::empty(
      {most_rows * most_columns + (most_rows + most_columns) * most_depth}, dtype_of<T>);
  T* const sums = scratch.data<T>();
  T* const left = sums + most_rows * most_columns;
  T* const right = left + most_rows * most_depth;

  for (int64_t row = tile.row; row < tile.row + tile.rows; row += kBlockRows) {
    const int64_t rows = std::min(kBlockRows, tile.row + tile.rows - row);
    for (int64_t column = tile.column; column < tile.column + tile.columns;
         column += kBlockColumns) {
      const int64_t columns = std::min(kBlockColumns, tile.column + tile.columns - column);
      const detail::BlockLayout packed{dtype_of<T>, columns};
      if (p.bias.data != nullptr) {
        detail::copy_block(sums, packed, p.bias.at(row, column), p.bias.layout, rows, columns);
      } else {
        std::fill_n(sums, rows * columns, T{0});
      }
      for (int64_t level = 0; level < p.k; level += kBlockDepth) {
        const int64_t depth = std::min(kBlockDepth, p.k - level);
        const Matrix<T> a = widen_block(p.a, {row, level, rows, depth}, left);
        const Matrix<T> b = widen_block(p.b, {level, column, depth, columns}, right);
        gemm_tile<T>({rows, columns, depth, a, b, sums, columns, true}, {0, 0, rows, columns});
      }
      detail::copy_block(p.c.at(row, column), p.c.layout, sums, packed, rows, columns);
    }
  }
}

}  // namespace

StoredMatrix StoredMatrix::of(const Tensor& x, int64_t offset) {
  const int64_t* strides = x.strides().end();
  return {x.bytes() + offset * x.element_size(), {x.dtype(), strides[-2], strides[-1]}};
}

void narrow_gemm_tile(const NarrowProduct& product, const Tile& tile) {
  visit_dtype<float, double, int32_t>(compute_dtype(product.a.layout.dtype),
                                      [&]<class T>() { multiply_blocks<T>(product, tile); });
}

}  // namespace oarlock::cpu
