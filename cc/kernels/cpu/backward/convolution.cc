#include "cc/kernels/cpu/common/convolution.h"

#include <algorithm>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/backward/sum_to.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// The batch is summed in this many parts whatever the thread count, so that results repeat.
constexpr int64_t kBatchParts = 4;

// Adds each column of `patches` to its window of `image`.
template <class T>
void fold(const Convolution& conv, const T* patches, T* image) {
  const int64_t step = conv.windows.columns.stride;
  for_each_stretch(conv, [=](int64_t to, int64_t from, int64_t length) {
    for (int64_t i = 0; i < length; ++i) image[to + i * step] += patches[from + i];
  });
}

template <class T>
void input_grad(const Convolution& conv, int groups, const Tensor& weights, const Tensor& incoming,
                const Tensor& x_grad) {
  parallel_for(x_grad.size(0) * groups, conv.grain(), [&](int64_t begin, int64_t end) {
    const Tensor scratch = Tensor::empty({conv.taps, conv.pixels}, dtype_of<T>);
    Window<T> from(incoming), to(x_grad);
    for (int64_t item = begin; item < end; ++item) {
      const T* filters = weights.data<T>() + item % groups * conv.filters * conv.taps;
      const T* gradients = from.read(item * conv.filters * conv.pixels, conv.filters * conv.pixels);
      gemm<T>(conv.taps, conv.pixels, conv.filters, {filters, 1, conv.taps},
              {gradients, conv.pixels, 1}, scratch.data<T>(), conv.pixels);
      fold(conv, scratch.data<T>(), to.update(item * conv.image_size, conv.image_size));
    }
  });
}

template <class T>
void filter_grad(const Convolution& conv, int groups, const Tensor& images, const Tensor& incoming,
                 Tensor* weight_grad) {
  const int64_t batch = images.size(0);
  const int64_t parts = std::min({kBatchParts, batch, batch * groups / conv.grain() + 1});
  Shape shape = weight_grad->shape();
  shape.insert(shape.begin(), parts);
  const Tensor sums = Tensor::empty(shape, dtype_of<T>);
  fill_with(sums, 0);
  parallel_for(parts, 1, [&](int64_t begin, int64_t end) {
    const Tensor scratch = Tensor::empty({conv.taps, conv.pixels}, dtype_of<T>);
    Window<T> from(incoming), inputs(images);
    for (int64_t part = begin; part < end; ++part) {
      const int64_t last = batch * (part + 1) / parts * groups;
      for (int64_t item = batch * part / parts * groups; item < last; ++item) {
        conv.unfold(inputs.read(item * conv.image_size, conv.image_size), scratch.data<T>());
        const T* gradients =
            from.read(item * conv.filters * conv.pixels, conv.filters * conv.pixels);
        T* sum = sums.data<T>() + (part * groups + item % groups) * conv.filters * conv.taps;
        gemm<T>(conv.filters, conv.taps, conv.pixels, {gradients, conv.pixels, 1},
                {scratch.data<T>(), 1, conv.pixels}, sum, conv.taps, true);
      }
    }
  });
  sum_to(sums, weight_grad);
}

}  // namespace

void conv2d_grad(const Tensor& x, const Tensor& weight, const Tensor& out_grad,
                 const IntArray& stride, const IntArray& padding, const IntArray& dilation,
                 int groups, bool same, Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  const Tensor incoming = contiguous(out_grad);
  if (bias_grad) {
    Tensor per_filter = reshaped(*bias_grad, {bias_grad->numel(), 1, 1});
    sum_to(incoming, &per_filter);
  }
  if (x_grad) fill_with(*x_grad, 0);
  if (x.numel() == 0 || out_grad.numel() == 0) {
    if (weight_grad) fill_with(*weight_grad, 0);
    return;
  }
  const Convolution conv(
      x.shape(), weight.shape(), groups,
      convolution_windows(x.shape(), weight.shape(), stride, padding, dilation, same));
  visit_compute_float(x.dtype(), [&]<class T>() {
    if (x_grad) input_grad<T>(conv, groups, widened(weight), incoming, *x_grad);
    if (weight_grad) filter_grad<T>(conv, groups, contiguous(x), incoming, weight_grad);
  });
}

}  // namespace oarlock::cpu
