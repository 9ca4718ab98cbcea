#include "cc/kernels/cpu/common/convolution.h"

#include <optional>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {

void conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
            const IntArray& stride, const IntArray& padding, const IntArray& dilation, int groups,
            bool same, Tensor* out) {
  if (bias) {
    copy_into(*out, reshaped(*bias, {bias->numel(), 1, 1}));
  } else if (x.numel() == 0) {
    fill_with(*out, 0);
  }
  if (out->numel() == 0 || x.numel() == 0) return;

  const Tensor images = contiguous(x);
  const Tensor weights = widened(weight);
  const Convolution conv(
      x.shape(), weight.shape(), groups,
      convolution_windows(x.shape(), weight.shape(), stride, padding, dilation, same));
  visit_compute_float(x.dtype(), [&]<class T>() {
    parallel_for(x.size(0) * groups, conv.grain(), [&](int64_t begin, int64_t end) {
      const Tensor scratch = Tensor::empty({conv.taps, conv.pixels}, dtype_of<T>);
      Window<T> from(images), to(*out);
      const int64_t results = conv.filters * conv.pixels;
      T* patches = scratch.data<T>();
      for (int64_t item = begin; item < end; ++item) {
        conv.unfold(from.read(item * conv.image_size, conv.image_size), patches);
        const T* filters = weights.data<T>() + item % groups * conv.filters * conv.taps;
        T* sums = bias ? to.update(item * results, results) : to.write(item * results, results);
        gemm<T>(conv.filters, conv.pixels, conv.taps, {filters, conv.taps, 1},
                {patches, conv.pixels, 1}, sums, conv.pixels, bias.has_value());
      }
    });
  });
}

}  // namespace oarlock::cpu
