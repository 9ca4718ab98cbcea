// Convolution, pooling and batch norm.

#include "cc/kernels/npu/forward/images.h"

#include <algorithm>
#include <cmath>

#include "cc/kernels/npu/forward/selection.h"

namespace oarlock::npu {

ConvolutionLayout::ConvolutionLayout(const Windows& windows) : extra(4, 0) {
  constexpr int64_t kMostPadding = 255;
  for (const WindowAxis& axis : {windows.rows, windows.columns}) {
    stride.push_back(axis.stride);
    dilation.push_back(axis.dilation);
    padding.push_back(std::min({axis.pad_before, axis.pad_after, kMostPadding}));
    extra.push_back(axis.pad_before - padding.back());
    extra.push_back(axis.pad_after - padding.back());
  }
}

Tensor ConvolutionLayout::padded(const Tensor& x) const {
  if (!pads_input()) return x;
  Shape shape = x.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] += extra[2 * axis] + extra[2 * axis + 1];
  Tensor result = empty_like(x, shape);
  pad(x, extra, "constant", 0, &result);
  return result;
}

PoolingLayout::PoolingLayout(const Windows& windows) {
  for (const WindowAxis& axis : {windows.rows, windows.columns}) {
    OARLOCK_CHECK(axis.pad_before == axis.pad_after && axis.pad_before <= axis.kernel / 2, Declined,
                  "aclnn pads both sides alike, and by at most half a window");
    kernel.push_back(axis.kernel);
    stride.push_back(axis.stride);
    padding.push_back(axis.pad_before);
  }
}

Tensor by_channel(const Tensor& x) {
  return reshaped(widened(x), {x.size(0), x.size(1), x.numel() / x.size(0) / x.size(1)});
}

bool batch_norm_saves_variance() {
  OARLOCK_CHECK(chip() != Chip::kUnknown, Declined,
                "what aclnnBatchNorm saves depends on the chip, and this one is unknown");
  return chip() != Chip::k950;
}

void conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
            const IntArray& stride, const IntArray& padding, const IntArray& dilation, int groups,
            bool same, Tensor* out) {
  if (x.numel() == 0) {
    return bias ? copy_into(*out, reshaped(*bias, {bias->numel(), 1, 1})) : fill_with(*out, 0);
  }
  const ConvolutionLayout layout(
      convolution_windows(x.shape(), weight.shape(), stride, padding, dilation, same));
  run(aclnn::kConvolution, layout.padded(x), weight, or_null(bias), layout.stride, layout.padding,
      layout.dilation, false, {0, 0}, groups, *out, cube_math_type(x.dtype()));
}

void max_pool2d(const Tensor& x, const IntArray& kernel_size, const IntArray& stride,
                const IntArray& padding, bool ceil_mode, bool same, Tensor* out, Tensor* mask) {
  const PoolingLayout layout(
      pooling_windows(x.shape(), kernel_size, stride, padding, ceil_mode, same));
  // aclnn supports neither NaN nor -inf, so it compares stand-ins, and only its places are used.
  const double largest = largest_finite(x.dtype());
  const Tensor keys = replaced(clamped(x, -largest, largest), tested(&isnan, x), INFINITY);
  const Tensor places = empty_like(x, out->shape(), DType::INT32);
  run(aclnn::kMaxPool2dWithIndices, keys, layout.kernel, layout.stride, layout.padding, {1, 1},
      ceil_mode, empty_like(*out), places);
  const int64_t planes = x.size(0) * x.size(1);
  const int64_t area = x.size(2) * x.size(3);
  copy_into(*mask, confined_ids(places, area));
  const Shape windows{planes, out->numel() / planes};
  run(aclnn::kGather, reshaped(x, {planes, area}), 1, reshaped(*mask, windows),
      reshaped(*out, windows));
}

void adaptive_max_pool2d(const Tensor& x, Tensor* out, Tensor* mask) {
  OARLOCK_CHECK(x.size(2) % out->size(2) == 0 && x.size(3) % out->size(3) == 0, Declined,
                "its windows differ in size or overlap");
  const IntArray window{x.size(2) / out->size(2), x.size(3) / out->size(3)};
  max_pool2d(x, window, window, {0}, false, false, out, mask);
}

void avg_pool2d(const Tensor& x, const IntArray& kernel_size, const IntArray& stride,
                const IntArray& padding, bool ceil_mode, bool same, bool exclusive, int divisor,
                Tensor* out) {
  const PoolingLayout layout(
      pooling_windows(x.shape(), kernel_size, stride, padding, ceil_mode, same));
  run(aclnn::kAvgPool2d, x, layout.kernel, layout.stride, layout.padding, ceil_mode, !exclusive,
      divisor, pooling_math_type(x.dtype()), *out);
}

void adaptive_avg_pool2d(const Tensor& x, Tensor* out) {
  run(aclnn::kAdaptiveAvgPool2d, x, {out->size(2), out->size(3)}, *out);
}

void batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                bool training, double momentum, double epsilon, Tensor* out, Tensor* next_mean,
                Tensor* next_var, Tensor* mean, Tensor* inv_std) {
  training = training && x.numel() > 0;
  const bool has_variance = !training || batch_norm_saves_variance();
  Work work(DType::FLOAT32, kFloats);
  const Tensor means = work.output(next_mean);
  const Tensor variances = work.output(next_var);
  copy_into(means, running_mean);
  copy_into(variances, running_var);
  if (x.numel() > 0) {
    const Tensor input = by_channel(x);
    const Tensor result = reshaped(*out, input.shape());
    // aclnn's momentum is the share of the batch, and ours that of the running value.
    run(aclnn::kBatchNorm, input, work.input(weight), work.input(bias), means, variances, training,
        1 - momentum, epsilon, work.output(&result), *mean, *inv_std);
  }
  if (!training) copy_into(*mean, means);
  if (has_variance) rsqrt((training ? *inv_std : variances) + epsilon, inv_std);
  work.finish();
}

}  // namespace oarlock::npu
