#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/matrices.h"
#include "cc/kernels/cpu/common/narrow_gemm.h"
#include "cc/kernels/cpu/common/widening.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {
namespace {

// Up to this many rows, widening a weight at each use costs less than storing it widened.
constexpr int64_t kRowsForDots = 8;

// Computes one tile of rows @ weight.T in `sums`, if the operands suit the loop.
template <class Stored>
bool multiply_by_dots(const Tensor& rows, const Tensor& weight, float* sums, const Tile& tile) {
  const int64_t k = weight.size(1), n = weight.size(0);
  if (weight.dtype() != dtype_of<Stored> || weight.strides()[1] != 1) return false;
  const Matrix<float> a{rows.data<float>(), k, 1};
  const Matrix<Stored> b{weight.data<Stored>(), 1, weight.strides()[0]};
  OARLOCK_SIMD(dot_products, Stored)
  ({tile.rows, tile.columns, k, a.from(tile.row, 0), b.from(0, tile.column),
    sums + tile.row * n + tile.column, n});
  return true;
}

// `rows` is contiguous, and has the dtype in which the sums are taken.
template <class T>
void multiply(const Tensor& rows, const Tensor& weight, const T* scale, T* sums) {
  const int64_t k = weight.size(1), n = weight.size(0), m = rows.numel() / k;
  const NarrowProduct product{
      k,
      {rows.bytes(), {rows.dtype(), k}},
      {weight.bytes(), {weight.dtype(), weight.strides()[1], weight.strides()[0]}},
      {reinterpret_cast<std::byte*>(sums), {rows.dtype(), n}}};
  const auto compute = [&](const Tile& tile) {
    bool done = false;
    if constexpr (std::is_same_v<T, float>) {
      done = m <= kRowsForDots && (multiply_by_dots<int8_t>(rows, weight, sums, tile) ||
                                   multiply_by_dots<bfloat16>(rows, weight, sums, tile));
    }
    if (!done) narrow_gemm_tile(product, tile);
    for (int64_t row = tile.row; scale != nullptr && row < tile.row + tile.rows; ++row) {
      T* part = sums + row * n + tile.column;
      const void* inputs[] = {part, scale + tile.column};
      span_loop<Loop::multiply>(dtype_of<T>)(inputs, 0, part, tile.columns);
    }
  };
  for_each_tile(m, n, k, compute);
}

}  // namespace

void quantized_matmul(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& scale,
                      Tensor* out) {
  if (out->numel() == 0 || weight.numel() == 0) return fill_with(*out, 0);
  const DType wide = compute_dtype(x.dtype());
  const Tensor factors = scale ? contiguous(*scale, wide) : Tensor();
  const Tensor sums = x.dtype() == wide ? *out : Tensor::empty(out->shape(), wide);
  visit_compute_float(wide, [&]<class T>() {
    multiply(contiguous(x, wide), weight, data_or_null<T>(factors), sums.data<T>());
  });
  if (x.dtype() != wide) copy_into(*out, sums);
}

}  // namespace oarlock::cpu
