#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/reduce.h"
#include "cc/kernels/cpu/common/widening.h"
#include "cc/kernels/cpu/simd/normalization_rows.h"

namespace oarlock::cpu {
namespace {

// Only without the `logarithm` may `out` be `x`.
void softmax_of_columns(const Tensor& x, AxisSet axes, bool logarithm, const Tensor& out) {
  const Tensor peak = reduced<Reduction::kMax>(x, axes, x.dtype());
  map<Loop::exp_below_peak>({x, peak}, out, Grain::kCostly);
  const Tensor total = reduced<Reduction::kSum>(out, axes, x.dtype());
  if (!logarithm) return map<Loop::divide>({out, total}, out);
  map<Loop::subtract>({x, peak}, out);
  map<Loop::subtract>({out, mapped<Loop::shifted_log>({total, 0}, total, Grain::kCostly)}, out);
}

void softmax_along(const Tensor& x, int axis, bool logarithm, const Tensor& out) {
  if (x.dtype() == out.dtype() && suits_column_reductions(x, axis)) {
    return softmax_of_columns(x, reduced_axes({axis}, x.rank()), logarithm, out);
  }
  const Tensor rows = contiguous(with_axis_last(x, axis), out.dtype());
  const int64_t length = x.rank() == 0 ? 1 : x.size(axis);
  const RowsOutput results(out, axis);
  visit_compute_float(out.dtype(), [&]<class T>() {
    const auto run = logarithm ? OARLOCK_SIMD(log_softmax_row, T) : OARLOCK_SIMD(softmax_row, T);
    for_ranges_of_rows(x.numel(), length, [&](int64_t begin, int64_t end) {
      Window<T> from(rows), to(results.rows());
      for (int64_t start = begin; start < end; start += length) {
        run(from.read(start, length), length, to.write(start, length));
      }
    });
  });
  results.finish();
}

// `residual` may be undefined.
void normalize(const Tensor& x, const Tensor& residual, int64_t length,
               const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
               double epsilon, const Tensor& out) {
  const Tensor rows = contiguous(x);
  const Tensor factors = widened(weight);
  const Tensor offsets = widened(bias);
  visit_compute_float(x.dtype(), [&]<class T>() {
    const auto run = OARLOCK_SIMD(layer_norm_row, T);
    for_ranges_of_rows(x.numel(), length, [&](int64_t begin, int64_t end) {
      Window<T> from(rows), added(residual), to(out);
      for (int64_t start = begin; start < end; start += length) {
        run(from.read(start, length), added.read(start, length), data_or_null<T>(factors),
            data_or_null<T>(offsets), epsilon, length, to.write(start, length));
      }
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
  normalize(x, contiguous(residual), x.size(-1), weight, bias, epsilon, *out);
}

}  // namespace oarlock::cpu
