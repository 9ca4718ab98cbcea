#include <cstdint>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/backward/simd/gradient_loops.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::cpu {

void normalize_groups_grad(const Tensor& x, const Tensor& weight, const Tensor& out_grad,
                           double epsilon, Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  const DType dtype = out_grad.dtype();
  const Tensor values = contiguous(x, dtype), factors = contiguous(weight, dtype);
  const Tensor grads = contiguous(out_grad);
  const int64_t groups = x.size(1), channels = x.size(2), length = channels * x.size(3);
  const Shape by_sample{x.numel() > 0 ? x.size(0) : 0, groups * channels};
  const Tensor weight_sums = Tensor::empty(by_sample, dtype);
  const Tensor bias_sums = Tensor::empty(by_sample, dtype);
  visit_dtype<float, double>(dtype, [&]<class T>() {
    const auto run = OARLOCK_SIMD(group_norm_grad_row, T);
    for_ranges_of_rows(x.numel(), length, [&](int64_t begin, int64_t end) {
      for (int64_t start = begin; start < end; start += length) {
        const int64_t row = start / length;
        run(values.data<T>() + start, factors.data<T>() + row % groups * channels,
            grads.data<T>() + start, epsilon, channels, x.size(3),
            x_grad != nullptr ? x_grad->data<T>() + start : nullptr,
            weight_sums.data<T>() + row * channels, bias_sums.data<T>() + row * channels);
      }
    });
  });
  const AxisSet samples = reduced_axes({0}, by_sample.size());
  if (weight_grad != nullptr) reduce<Reduction::kSum>(weight_sums, samples, *weight_grad);
  if (bias_grad != nullptr) reduce<Reduction::kSum>(bias_sums, samples, *bias_grad);
}

}  // namespace oarlock::cpu
