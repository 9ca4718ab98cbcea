#include <algorithm>

#include "cc/infer_meta/numeric.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/matrices.h"
#include "cc/kernels/cpu/common/narrow_gemm.h"
#include "cc/kernels/cpu/common/widening.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {
namespace {

// An activation, and the flag that gelu's loop takes after its input.
struct Epilogue {
  SpanLoop loop = nullptr;
  bool flag = false;
};

constexpr unsigned kFlagRepeats = 1u << 1;

Epilogue epilogue_for(Activation activation, DType dtype) {
  switch (activation) {
    case Activation::kRelu:
      return {span_loop<Loop::relu>(dtype)};
    case Activation::kTanh:
      return {span_loop<Loop::tanh>(dtype)};
    case Activation::kSigmoid:
      return {span_loop<Loop::sigmoid>(dtype)};
    case Activation::kGelu:
    case Activation::kGeluTanh:
      return {span_loop<Loop::gelu>(dtype), activation == Activation::kGeluTanh};
    case Activation::kSilu:
      return {span_loop<Loop::silu>(dtype)};
    case Activation::kNone:
      break;
  }
  return {};
}

// Each thread starts its tile of `sums` from the bias, multiplies, and applies the activation
// while the tile is still in its cache.
template <class T>
void run_linear(const Tensor& rows, const Tensor& weight, const T* bias, Epilogue epilogue, T* sums,
                T* out) {
  const int64_t n = weight.size(1);
  const Product<T> product{
      rows.size(0), n, rows.size(1),   matrix_of<T>(rows), matrix_of<T>(weight),
      sums,         n, bias != nullptr};
  const auto activate = [&](const Tile& tile) {
    if (epilogue.loop == nullptr) return;
    const int64_t corner = tile.row * n + tile.column;
    const T flag = epilogue.flag;
    const int64_t rows_at_once = tile.columns == n ? tile.rows : 1;
    for (int64_t r = 0; r < tile.rows; r += rows_at_once) {
      const void* inputs[] = {sums + corner + r * n, &flag};
      epilogue.loop(inputs, kFlagRepeats, out + corner + r * n, rows_at_once * tile.columns);
    }
  };
  if (gemm_by_depth(product, bias)) return activate({0, 0, product.m, n});
  for_each_tile(product.m, n, product.k, [&](const Tile& tile) {
    for (int64_t row = tile.row; bias != nullptr && row < tile.row + tile.rows; ++row) {
      std::copy_n(bias + tile.column, tile.columns, sums + row * n + tile.column);
    }
    gemm_tile(product, tile);
    activate(tile);
  });
}

// The activation sees the rounded sums, as it does when it is an op of its own.
void run_narrow_linear(const Tensor& rows, const Tensor& weight, const Tensor& bias,
                       Epilogue epilogue, const Tensor& sums, const Tensor& out) {
  const int64_t n = weight.size(1);
  NarrowProduct product{rows.size(1),
                        StoredMatrix::of(rows),
                        StoredMatrix::of(weight),
                        {sums.bytes(), {sums.dtype(), n}}};
  if (bias.defined()) product.bias = {bias.bytes(), {bias.dtype(), 0}};
  for_each_tile(rows.size(0), n, product.k, [&](const Tile& tile) {
    narrow_gemm_tile(product, tile);
    if (epilogue.loop == nullptr) return;
    Window<float> results(out);
    const float flag = epilogue.flag;
    for (int64_t row = tile.row; row < tile.row + tile.rows; ++row) {
      const int64_t start = row * n + tile.column;
      float* values = results.write(start, tile.columns);
      detail::convert_span(values, DType::FLOAT32, product.c.at(row, tile.column), sums.dtype(),
                           tile.columns);
      const void* inputs[] = {values, &flag};
      epilogue.loop(inputs, kFlagRepeats, values, tile.columns);
    }
  });
}

void linear_then(Epilogue epilogue, const Tensor& x, const Tensor& weight,
                 const std::optional<Tensor>& bias, const Tensor& sums, const Tensor& out) {
  if (out.numel() == 0) return;
  const Tensor offsets = contiguous_if_given(bias);
  if (is_narrow(out.dtype())) {
    return run_narrow_linear(as_rows(x), as_rows(weight), offsets, epilogue, sums, out);
  }
  visit_dtype<float, double, int32_t, int64_t>(out.dtype(), [&]<class T>() {
    run_linear<T>(as_rows(x), as_rows(weight), data_or_null<T>(offsets), epilogue, sums.data<T>(),
                  out.data<T>());
  });
}

}  // namespace

void matmul(const Tensor& x, const Tensor& y, bool transpose_x, bool transpose_y, Tensor* out) {
  multiply_matrices(left_matrices(x, transpose_x), right_matrices(y, transpose_y), *out);
}

void linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias, Tensor* out) {
  linear_then({}, x, weight, bias, *out, *out);
}

void fused_linear_activation(const Tensor& x, const Tensor& weight,
                             const std::optional<Tensor>& bias, const std::string& activation,
                             Tensor* out, Tensor* pre_activation) {
  const Activation kind = parse_activation(activation);
  linear_then(epilogue_for(kind, compute_dtype(x.dtype())), x, weight, bias,
              needs_input(kind) ? *pre_activation : *out, *out);
}

}  // namespace oarlock::cpu
