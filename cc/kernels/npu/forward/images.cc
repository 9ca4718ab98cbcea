// Convolution, pooling and batch norm.

#include "cc/kernels/npu/forward/images.h"

#include <algorithm>
#include <cmath>

#include "cc/kernels/npu/forward/selection.h"

namespace oarlock::npu {

void ExtraPadding::add_axis(int64_t before, int64_t after) {
  sides_.push_back(before);
  sides_.push_back(after);
}

Shape ExtraPadding::padded_shape(Shape shape) const {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] += sides_[2 * axis] + sides_[2 * axis + 1];
  }
  return shape;
}

Tensor ExtraPadding::padded(const Tensor& x, const Scalar& value) const {
  if (!*this) return x;
  Tensor result = empty_like(x, padded_shape(x.shape()));
  pad(x, sides_, "constant", value, &result);
  return result;
}

ConvolutionLayout::ConvolutionLayout(const Windows& windows) {
  constexpr int64_t kMostPadding = 255;
  for (const WindowAxis& axis : {windows.rows, windows.columns}) {
    stride.push_back(axis.stride);
    dilation.push_back(axis.dilation);
    padding.push_back(std::min({axis.pad_before, axis.pad_after, kMostPadding}));
    extra.add_axis(axis.pad_before - padding.back(), axis.pad_after - padding.back());
  }
}

PoolingLayout::PoolingLayout(const Windows& windows, bool ceil_mode) : windows(windows) {
  const auto suits_aclnn = [](const WindowAxis& axis) {
    return axis.pad_before == axis.pad_after && axis.pad_before <= axis.kernel / 2;
  };
  const bool aclnn_pads = suits_aclnn(windows.rows) && suits_aclnn(windows.columns);
  this->ceil_mode = ceil_mode && aclnn_pads;
  for (const WindowAxis& axis : {windows.rows, windows.columns}) {
    OARLOCK_CHECK(std::max(axis.pad_before, axis.pad_after) < axis.kernel, Declined,
                  "the padding is as wide as a window");
    kernel.push_back(axis.kernel);
    stride.push_back(axis.stride);
    padding.push_back(aclnn_pads ? axis.pad_before : 0);
    const int64_t overhang = axis.start(axis.output - 1) + axis.kernel - axis.input;
    aclnn_pads ? extra.add_axis(0, 0)
               : extra.add_axis(axis.pad_before, std::max<int64_t>(overhang, 0));
  }
}

Tensor PoolingLayout::window_sums(const Tensor& padded) const {
  Tensor sums = empty_like(
      padded, {padded.size(0), padded.size(1), windows.rows.output, windows.columns.output});
  run(aclnn::kAvgPool2d, padded, kernel, stride, padding, false, true, 1,
      pooling_math_type(padded.dtype()), sums);
  return sums;
}

Tensor PoolingLayout::divisors(const Tensor& like, bool exclusive, int divisor) const {
  if (divisor != 0) return number(divisor, like);
  const Tensor counted =
      filled(like, extra.padded_shape({1, 1, windows.rows.input, windows.columns.input}), 0);
  const auto with_padding = [](const Tensor& x, size_t along, const WindowAxis& axis) {
    return narrow(x, along, 0,
                  std::min(x.shape()[along], axis.pad_before + axis.input + axis.pad_after));
  };
  fill_with(exclusive ? extra.cropped(counted)
                      : with_padding(with_padding(counted, 2, windows.rows), 3, windows.columns),
            1);
  return window_sums(counted);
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
  run(aclnn::kConvolution, layout.extra.padded(x, 0), weight, or_null(bias), layout.stride,
      layout.padding, layout.dilation, false, {0, 0}, groups, *out, cube_math_type(x.dtype()));
}

void max_pool2d(const Tensor& x, const IntArray& kernel_size, const IntArray& stride,
                const IntArray& padding, bool ceil_mode, bool same, Tensor* out, Tensor* mask) {
  const PoolingLayout layout(
      pooling_windows(x.shape(), kernel_size, stride, padding, ceil_mode, same), ceil_mode);
  // aclnn supports neither NaN nor -inf, so it compares stand-ins, and only its places are used.
  // The lowest number is kept for extra padding.
  const double largest = largest_finite(x.dtype());
  const double next_lowest = -largest * (1 - std::ldexp(1.0, -traits_of(x.dtype()).digits));
  const Tensor keys = layout.extra.padded(
      replaced(clamped(x, next_lowest, largest), tested(&isnan, x), INFINITY), -largest);
  Tensor places = empty_like(x, out->shape(), DType::INT32);
  run(aclnn::kMaxPool2dWithIndices, keys, layout.kernel, layout.stride, layout.padding, {1, 1},
      layout.ceil_mode, empty_like(*out), places);
  if (layout.extra) {
    const Tensor rows = mapped(&floor_divide, places, keys.size(3));
    places = places - rows * (keys.size(3) - x.size(3)) -
             (layout.extra.before(2) * x.size(3) + layout.extra.before(3));
  }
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
      pooling_windows(x.shape(), kernel_size, stride, padding, ceil_mode, same), ceil_mode);
  if (layout.extra) {
    const Tensor sums = layout.window_sums(layout.extra.padded(widened(x), 0));
    return divide(sums, layout.divisors(sums, exclusive, divisor), out);
  }
  run(aclnn::kAvgPool2d, x, layout.kernel, layout.stride, layout.padding, layout.ceil_mode,
      !exclusive, divisor, pooling_math_type(x.dtype()), *out);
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
