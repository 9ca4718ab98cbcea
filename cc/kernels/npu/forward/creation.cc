// New tensors.

#include <cmath>

#include "cc/infer_meta/numeric.h"
#include "cc/kernels/npu/forward/selection.h"

namespace oarlock::npu {

void arange(const Scalar& start, const Scalar& step, Tensor* out) {
  const int64_t count = out->numel();
  if (start.is_floating() || step.is_floating()) {
    OARLOCK_CHECK(is_floating(out->dtype()), Declined, "it counts integers only in whole steps");
    const Tensor places = to_dtype(steps(0, count, 1, out->device()), DType::FLOAT32);
    return scale(places, step, start, true, out);
  }
  const auto first = start.to<int64_t>();
  const auto gap = step.to<int64_t>();
  int64_t end = 0;
  OARLOCK_CHECK(
      !__builtin_mul_overflow(count, gap, &end) && !__builtin_add_overflow(first, end, &end),
      Declined, "the range ends past the largest int64");
  // These throw if the dtype cannot hold the extremes.
  scalar_tensor(first, out->dtype());
  scalar_tensor(end - gap, out->dtype());
  copy_into(*out, steps(first, count, gap, out->device()));
}

void linspace(const Scalar& start, const Scalar& stop, Tensor* out) {
  const int64_t gaps = out->numel() - 1;
  if (gaps == 0) return fill_with(*out, start);
  const double span = stop.to<double>() - start.to<double>();
  OARLOCK_CHECK(std::abs(span) <= largest_finite(DType::FLOAT32), Declined,
                "the ends are too far apart for float32");
  arange(start, span / gaps, out);
  fill_with(slice_at(*out, 0, gaps), stop);
}

void one_hot(const Tensor& x, Tensor* out) {
  const int64_t classes = out->shape().back();
  OARLOCK_CHECK(is_known(classes), Declined, "the number of classes is not given");
  const Tensor ids = reshaped(checked_ids(x, classes), {x.numel(), 1});
  copy_into(reshaped(*out, {x.numel(), classes}),
            tested(&equal, ids, steps(0, classes, 1, x.device())));
}

// A copy from the host would make it wait.
void shape(const Tensor& input, Tensor* out) {
  for (size_t axis = 0; axis < input.rank(); ++axis) {
    fill_with(slice_at(*out, 0, axis), input.shape()[axis]);
  }
}

}  // namespace oarlock::npu
