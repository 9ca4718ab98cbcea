#include <optional>

#include "cc/core/copy.h"

namespace oarlock::cpu {

void fused_rms_norm_grad(const Tensor& x, const Tensor& weight, const Tensor& factors,
                         const Tensor& out_grad, const std::optional<Tensor>& factors_grad,
                         Tensor* x_grad, Tensor* weight_grad) {
  const auto wide = [](const Tensor& tensor) { return contiguous(tensor, DType::FLOAT64); };
  const Tensor rows = wide(x), weights = wide(weight), reciprocals = wide(factors);
  const Tensor incoming = wide(out_grad), direct = factors_grad ? wide(*factors_grad) : Tensor();
  const Tensor rows_grad = Tensor::empty(x.shape(), DType::FLOAT64);
  const Tensor sums = Tensor::empty(weight.shape(), DType::FLOAT64);
  fill_with(sums, 0);
  const int64_t width = weight.numel();
  const double* w = weights.data<double>();
  for (int64_t index = 0; index < factors.numel(); ++index) {
    const double* row = rows.data<double>() + index * width;
    const double* g = incoming.data<double>() + index * width;
    const double factor = reciprocals.data<double>()[index];
    double factor_grad = factors_grad ? direct.data<double>()[index] : 0;
    for (int64_t i = 0; i < width; ++i) factor_grad += g[i] * w[i] * row[i];
    const double through_factor = factor_grad * factor * factor / width;
    for (int64_t i = 0; i < width; ++i) {
      rows_grad.data<double>()[index * width + i] =
          factor * (g[i] * w[i] - row[i] * through_factor);
      sums.data<double>()[i] += g[i] * row[i] * factor;
    }
  }
  if (x_grad) copy_into(*x_grad, rows_grad);
  if (weight_grad) copy_into(*weight_grad, sums);
}

}  // namespace oarlock::cpu
