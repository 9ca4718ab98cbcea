#include <cstdint>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/simd/normalization_rows.h"

namespace oarlock::cpu {

void normalize_groups(const Tensor& x, const Tensor& weight, const Tensor& bias, double epsilon,
                      Tensor* out) {
  const Tensor values = contiguous(x), factors = contiguous(weight), offsets = contiguous(bias);
  const int64_t groups = x.size(1), channels = x.size(2), length = channels * x.size(3);
  visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    const auto run = OARLOCK_SIMD(group_norm_row, T);
    for_ranges_of_rows(x.numel(), length, [&](int64_t begin, int64_t end) {
      for (int64_t start = begin; start < end; start += length) {
        const int64_t channel = start / length % groups * channels;
        run(values.data<T>() + start, factors.data<T>() + channel, offsets.data<T>() + channel,
            epsilon, channels, x.size(3), out->data<T>() + start);
      }
    });
  });
}

}  // namespace oarlock::cpu
