#include <algorithm>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/backward/simd/gradient_loops.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/reduce.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

void softmax_grad_of_columns(const Tensor& out, const Tensor& out_grad, AxisSet axes,
                             bool logarithm, const Tensor& x_grad) {
  if (logarithm) {
    const Tensor total = reduced<Reduction::kSum>(out_grad, axes, out.dtype());
    map<GradLoop::logsumexp>({out, 0, total}, x_grad, Grain::kCostly);
    return map<Loop::subtract>({out_grad, x_grad}, x_grad);
  }
  map<Loop::multiply>({out, out_grad}, x_grad);
  map<Loop::subtract>({out_grad, reduced<Reduction::kSum>(x_grad, axes, out.dtype())}, x_grad);
  map<Loop::multiply>({out, x_grad}, x_grad);
}

void softmax_grad_along(const Tensor& out, const Tensor& out_grad, int axis, bool logarithm,
                        Tensor* x_grad) {
  if (x_grad == nullptr) return;
  if (out.dtype() == x_grad->dtype() && suits_column_reductions(out, axis)) {
    return softmax_grad_of_columns(out, out_grad, reduced_axes({axis}, out.rank()), logarithm,
                                   *x_grad);
  }
  const Tensor rows = contiguous(with_axis_last(out, axis));
  const Tensor grads = contiguous(with_axis_last(out_grad, axis));
  const int64_t length = out.rank() == 0 ? 1 : out.size(axis);
  const RowsOutput results(*x_grad, axis);
  visit_compute_float(out.dtype(), [&]<class T>() {
    const auto run =
        logarithm ? OARLOCK_SIMD(log_softmax_grad_row, T) : OARLOCK_SIMD(softmax_grad_row, T);
    for_ranges_of_rows(out.numel(), length, [&](int64_t begin, int64_t end) {
      Window<T> outputs(rows), incoming(grads), to(results.rows());
      for (int64_t start = begin; start < end; start += length) {
        run(outputs.read(start, length), incoming.read(start, length), length,
            to.write(start, length));
      }
    });
  });
  results.finish();
}

// One row of zeros for each chunk to add to, or nothing if the gradient is not wanted.
Tensor partial_sums(const Tensor* grad, int64_t chunks) {
  if (grad == nullptr || !grad->defined()) return {};
  Tensor sums = Tensor::empty({chunks, grad->numel()}, compute_dtype(grad->dtype()));
  fill_with(sums, 0);
  return sums;
}

template <class T>
T* advanced(T* data, int64_t count) {
  return data != nullptr ? data + count : nullptr;
}

}  // namespace

void softmax_grad(const Tensor& out, const Tensor& out_grad, int axis, Tensor* x_grad) {
  softmax_grad_along(out, out_grad, axis, false, x_grad);
}

void log_softmax_grad(const Tensor& out, const Tensor& out_grad, int axis, Tensor* x_grad) {
  softmax_grad_along(out, out_grad, axis, true, x_grad);
}

void layer_norm_grad(const Tensor& x, const std::optional<Tensor>& weight,
                     const std::optional<Tensor>&, const Tensor& out_grad,
                     const IntArray& normalized_shape, double epsilon, Tensor* x_grad,
                     Tensor* weight_grad, Tensor* bias_grad) {
  // Chunks of a fixed size keep the sums accurate, and the same for any number of threads.
  constexpr int64_t kChunkRows = 32;
  const int64_t length = numel_of(normalized_shape);
  if (length == 0) return;
  const int64_t rows = x.numel() / length;
  if (x_grad == nullptr && (weight_grad == nullptr || !weight_grad->defined())) {
    if (bias_grad == nullptr || !bias_grad->defined()) return;
    return reduce<Reduction::kSum>(reshaped(out_grad, {rows, length}), 0b01, *bias_grad);
  }
  const Tensor values = contiguous(x);
  const int64_t chunks = divide_up(rows, kChunkRows);
  const Tensor grads = contiguous(out_grad);
  const Tensor factors = x_grad != nullptr ? widened(weight) : Tensor();
  const Tensor results = x_grad != nullptr ? *x_grad : Tensor();
  const Tensor weight_sums = partial_sums(weight_grad, chunks);
  const Tensor bias_sums = partial_sums(bias_grad, chunks);
  visit_compute_float(x.dtype(), [&]<class T>() {
    const auto run = OARLOCK_SIMD(layer_norm_grad_row, T);
    parallel_for(chunks, 8192 / kChunkRows / length, [&](int64_t begin, int64_t end) {
      Window<T> from(values), incoming(grads), to(results);
      for (int64_t row = begin * kChunkRows; row < std::min(rows, end * kChunkRows); ++row) {
        const int64_t start = row * length;
        const int64_t sums_start = row / kChunkRows * length;
        run(from.read(start, length), data_or_null<T>(factors), incoming.read(start, length),
            epsilon, length, to.write(start, length),
            advanced(data_or_null<T>(weight_sums), sums_start),
            advanced(data_or_null<T>(bias_sums), sums_start));
      }
    });
  });
  if (weight_sums.defined()) reduce<Reduction::kSum>(weight_sums, 0b01, *weight_grad);
  if (bias_sums.defined()) reduce<Reduction::kSum>(bias_sums, 0b01, *bias_grad);
}

}  // namespace oarlock::cpu
