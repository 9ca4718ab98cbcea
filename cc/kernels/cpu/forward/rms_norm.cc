// On the CPU, rms_norm calls other ops. This plain loop is what a device's kernel falls back to.

#include <cmath>
#include <numeric>

#include "cc/core/copy.h"

namespace oarlock::cpu {

void fused_rms_norm(const Tensor& x, const Tensor& weight, double epsilon, Tensor* out,
                    Tensor* factors) {
  const int64_t width = weight.numel();
  const Tensor rows = Tensor::empty(x.shape(), DType::FLOAT64);
  const Tensor reciprocals = Tensor::empty(factors->shape(), DType::FLOAT64);
  const Tensor wide_weight = contiguous(weight, DType::FLOAT64);
  const double* weights = wide_weight.data<double>();
  copy_into(rows, x);
  for (int64_t index = 0; index < factors->numel(); ++index) {
    double* row = rows.data<double>() + index * width;
    const double mean_square = std::inner_product(row, row + width, row, 0.0) / width;
    const double factor = reciprocals.data<double>()[index] = 1 / std::sqrt(mean_square + epsilon);
    for (int64_t i = 0; i < width; ++i) row[i] *= factor * weights[i];
  }
  copy_into(*out, rows);
  copy_into(*factors, reciprocals);
}

}  // namespace oarlock::cpu
