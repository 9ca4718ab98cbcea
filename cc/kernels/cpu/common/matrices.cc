#include "cc/kernels/cpu/common/matrices.h"

#include <algorithm>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/narrow_gemm.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// Fast products need either rows or columns to be contiguous.
Tensor with_a_unit_stride(const Tensor& x) {
  const int64_t* strides = x.strides().end();
  return strides[-1] == 1 || strides[-2] == 1 ? x : contiguous(x);
}

// Where matrix `index` of a stack of the given shape starts in `x`, which is broadcast to it.
int64_t offset_of_matrix(const Tensor& x, const Shape& stack, int64_t index) {
  int64_t offset = 0;
  for (size_t back = 3; back <= x.rank(); ++back) {
    const int64_t size = stack[stack.size() - back];
    const size_t axis = x.rank() - back;
    if (x.shape()[axis] != 1) offset += index % size * x.strides()[axis];
    index /= size;
  }
  return offset;
}

// Calls multiply(index of a matrix of the stack, a tile of it) on the thread pool.
template <class Multiply>
void for_each_tile_of_stack(int64_t count, int64_t m, int64_t n, int64_t k,
                            const Multiply& multiply) {
  // Threads take whole products, unless there are too few to go round.
  const Tiles tiles(m, n, count < 4 * num_threads() ? k : 0);
  const int64_t grain = kGemmGrain / std::max<int64_t>(m, 8) / std::max<int64_t>(n, 8) / k;
  parallel_for(count * tiles.count(), count == 1 ? 1 : grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) multiply(i / tiles.count(), tiles[i % tiles.count()]);
  });
}

// A longer row and column are multiplied in pieces of this length, which threads share.
constexpr int64_t kPieceOfDot = 1 << 15;

template <class T>
T long_dot(Matrix<T> row, Matrix<T> column, int64_t length) {
  std::vector<T> sums(divide_up(length, kPieceOfDot));
  parallel_for(std::ssize(sums), 2, [&](int64_t begin, int64_t end) {
    for (int64_t piece = begin; piece < end; ++piece) {
      const int64_t start = piece * kPieceOfDot, depth = std::min(kPieceOfDot, length - start);
      gemm_tile<T>({1, 1, depth, row.from(0, start), column.from(start, 0), &sums[piece], 1},
                   {0, 0, 1, 1});
    }
  });
  using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
  return static_cast<T>(std::accumulate(sums.begin(), sums.end(), Total{0}));
}

template <class T>
void multiply_stacks(const Tensor& a, const Tensor& b, const Tensor& out) {
  const int64_t m = a.size(-2);
  const int64_t k = a.size(-1);
  const int64_t n = b.size(-1);
  const int64_t count = out.numel() / (m * n);
  if (out.numel() == 1 && k > kPieceOfDot) {
    *out.data<T>() = long_dot(matrix_of<T>(a), matrix_of<T>(b), k);
    return;
  }
  if (count == 1) return gemm<T>(m, n, k, matrix_of<T>(a), matrix_of<T>(b), out.data<T>(), n);

  const Shape stack = product_shape(a, b);
  for_each_tile_of_stack(count, m, n, k, [&](int64_t index, const Tile& tile) {
    Product<T> p{m, n, k, matrix_of<T>(a), matrix_of<T>(b), out.data<T>() + index * m * n, n};
    p.a.data += offset_of_matrix(a, stack, index);
    p.b.data += offset_of_matrix(b, stack, index);
    gemm_tile(p, tile);
  });
}

void multiply_narrow_stacks(const Tensor& a, const Tensor& b, const Tensor& out) {
  const int64_t m = a.size(-2);
  const int64_t k = a.size(-1);
  const int64_t n = b.size(-1);
  const Shape stack = product_shape(a, b);
  for_each_tile_of_stack(out.numel() / (m * n), m, n, k, [&](int64_t index, const Tile& tile) {
    narrow_gemm_tile({k,
                      StoredMatrix::of(a, offset_of_matrix(a, stack, index)),
                      StoredMatrix::of(b, offset_of_matrix(b, stack, index)),
                      {out.bytes() + index * m * n * out.element_size(), {out.dtype(), n}}},
                     tile);
  });
}

}  // namespace

Tensor transposed(const Tensor& x) {
  Shape shape = x.shape();
  Shape strides = x.strides();
  std::swap(shape.end()[-1], shape.end()[-2]);
  std::swap(strides.end()[-1], strides.end()[-2]);
  return x.as_strided(shape, strides, x.offset());
}

Tensor left_matrices(const Tensor& x, bool transpose) {
  if (x.rank() == 1) return reshaped(x, {1, x.numel()});
  return transpose ? transposed(x) : x;
}

Tensor right_matrices(const Tensor& y, bool transpose) {
  if (y.rank() == 1) return reshaped(y, {y.numel(), 1});
  return transpose ? transposed(y) : y;
}

Tensor as_rows(const Tensor& x) {
  if (x.rank() == 2) return with_a_unit_stride(x);
  const int64_t rows = numel_of(Shape(x.shape().begin(), x.shape().end() - 1));
  return with_a_unit_stride(reshaped(x, {rows, x.size(-1)}));
}

Shape product_shape(const Tensor& a, const Tensor& b) {
  const auto batch = [](const Tensor& x) { return Shape(x.shape().begin(), x.shape().end() - 2); };
  Shape shape = broadcast_shapes(batch(a), batch(b));
  shape.push_back(a.size(-2));
  shape.push_back(b.size(-1));
  return shape;
}

void multiply_matrices(const Tensor& a, const Tensor& b, const Tensor& out) {
  if (out.numel() == 0) return;
  if (a.size(-1) == 0) return fill_with(out, 0);
  // A stack times one matrix is a single, taller product.
  const Tensor left = b.rank() == 2 ? as_rows(a) : with_a_unit_stride(a);
  const Tensor right = with_a_unit_stride(b);
  if (is_narrow(a.dtype())) return multiply_narrow_stacks(left, right, out);
  visit_dtype<float, double, int32_t, int64_t>(
      out.dtype(), [&]<class T>() { multiply_stacks<T>(left, right, out); });
}

}  // namespace oarlock::cpu
