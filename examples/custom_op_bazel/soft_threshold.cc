#include <algorithm>

#include "cc/core/copy.h"
#include "cc/core/tensor.h"

namespace oarlock {

// A shape rule checks the arguments and describes the outputs. It also runs during tracing.
void SoftThresholdInferMeta(const TensorMeta& x, double threshold, TensorMeta* out) {
  OARLOCK_CHECK(x.dtype == DType::FLOAT32 || x.dtype == DType::FLOAT64, TypeError,
                "x must be float32 or float64, got ", x.dtype);
  OARLOCK_CHECK(threshold >= 0, ValueError, "threshold must not be negative, got ", threshold);
  *out = x;
}

}  // namespace oarlock

namespace lasso_ops::cpu {

using oarlock::Tensor;

void soft_threshold(const Tensor& x, double threshold, Tensor* out) {
  const Tensor dense = oarlock::contiguous(x);
  oarlock::visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    const T limit = static_cast<T>(threshold);
    const T* values = dense.data<T>();
    std::transform(values, values + x.numel(), out->data<T>(),
                   [limit](T value) { return value - std::clamp(value, -limit, limit); });
  });
}

}  // namespace lasso_ops::cpu
