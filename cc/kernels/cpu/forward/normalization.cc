#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/simd/normalization_rows.h"

namespace oarlock::cpu {
namespace {

// The element-wise driver transposes in registers, several times faster than a plain copy.
Tensor dense_rows(const Tensor& x) {
  return x.is_contiguous() ? x : mapped<Loop::multiply>({x, 1}, x);
}

void softmax_along(const Tensor& x, int axis, bool logarithm, const Tensor& out) {
  const Tensor rows = dense_rows(with_axis_last(to_dtype(x, out.dtype()), axis));
  const int64_t length = x.rank() == 0 ? 1 : x.size(axis);
  const RowsOutput results(out, axis);
  visit_dtype<float, double>(out.dtype(), [&]<class T>() {
    const auto run = logarithm ? OARLOCK_SIMD(log_softmax_row, T) : OARLOCK_SIMD(softmax_row, T);
    for_each_row(x.numel(), length,
                 [&, from = rows.data<T>(), to = results.data<T>()](int64_t start) {
                   run(from + start, length, to + start);
                 });
  });
  results.finish();
}

// `residual` may be undefined.
void normalize(const Tensor& x, const Tensor& residual, int64_t length,
               const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
               double epsilon, const Tensor& out) {
  const Tensor rows = dense_rows(x);
  const Tensor factors = contiguous_if_given(weight);
  const Tensor offsets = contiguous_if_given(bias);
  visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    const auto run = OARLOCK_SIMD(layer_norm_row, T);
    const T* added = data_or_null<T>(residual);
    for_each_row(x.numel(), length, [&](int64_t start) {
      run(rows.data<T>() + start, added != nullptr ? added + start : nullptr,
          data_or_null<T>(factors), data_or_null<T>(offsets), epsilon, length,
          out.data<T>() + start);
    });
  });
}

}  // namespace

void softmax(const Tensor& x, int axis, Tensor* out) { softmax_along(x, axis, false, *out); }

void log_softmax(const Tensor& x, int axis, Tensor* out) { softmax_along(x, axis, true, *out); }

void layer_norm(const Tensor& x, const IntArray& normalized_shape,
                const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                double epsilon, Tensor* out) {
  normalize(x, Tensor(), numel_of(normalized_shape), weight, bias, epsilon, *out);
}

void fused_add_layer_norm(const Tensor& x, const Tensor& residual,
                          const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                          double epsilon, Tensor* out) {
  normalize(x, dense_rows(residual), x.size(-1), weight, bias, epsilon, *out);
}

}  // namespace oarlock::cpu
