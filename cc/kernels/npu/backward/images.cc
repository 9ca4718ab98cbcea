// Gradients of convolution, average pooling and batch norm.

#include "cc/kernels/npu/forward/images.h"

#include "cc/ops/backward_npu_kernels.h"

namespace oarlock::npu {

void conv2d_grad(const Tensor& x, const Tensor& weight, const Tensor& out_grad,
                 const IntArray& stride, const IntArray& padding, const IntArray& dilation,
                 int groups, bool same, Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  const int64_t filters = weight.size(0);
  const aclnn::OutputMask mask = {is_wanted(x_grad), is_wanted(weight_grad), is_wanted(bias_grad)};
  if (!mask[0] && !mask[1]) return sum_to(out_grad, reshaped(*bias_grad, {filters, 1, 1}));
  const ConvolutionLayout layout(
      convolution_windows(x.shape(), weight.shape(), stride, padding, dilation, same));
  const Tensor input = layout.extra.padded(or_zeros(x), 0);
  const bool crops = mask[0] && layout.extra;
  const Tensor input_grad = crops ? empty_like(input) : or_null(x_grad);
  run(aclnn::kConvolutionBackward, out_grad, input, or_zeros(weight), {filters}, layout.stride,
      layout.padding, layout.dilation, false, {0, 0}, groups, mask,
      cube_math_type(out_grad.dtype()), input_grad, or_null(weight_grad), or_null(bias_grad));
  if (crops) copy_into(*x_grad, layout.extra.cropped(input_grad));
}

// These two operators take the input only for its shape.
void avg_pool2d_grad(const Tensor& out_grad, const IntArray& kernel_size, const IntArray& stride,
                     const IntArray& padding, bool ceil_mode, bool same, bool exclusive,
                     int divisor, Tensor* x_grad) {
  const PoolingLayout layout(
      pooling_windows(x_grad->shape(), kernel_size, stride, padding, ceil_mode, same), ceil_mode);
  Tensor grad = out_grad;
  Tensor result = *x_grad;
  if (layout.extra) {
    grad = widened(out_grad);
    grad = grad / layout.divisors(grad, exclusive, divisor);
    result = empty_like(grad, layout.extra.padded_shape(x_grad->shape()));
  }
  run(aclnn::kAvgPool2dBackward, grad, empty_like(result), layout.kernel, layout.stride,
      layout.padding, layout.ceil_mode, !exclusive, layout.extra ? 1 : divisor,
      pooling_math_type(grad.dtype()), result);
  if (layout.extra) copy_into(*x_grad, layout.extra.cropped(result));
}

void adaptive_avg_pool2d_grad(const Tensor& out_grad, Tensor* x_grad) {
  run(aclnn::kAdaptiveAvgPool2dBackward, out_grad, empty_like(*x_grad), *x_grad);
}

void batch_norm_grad(const Tensor& x, const std::optional<Tensor>& weight, const Tensor& mean,
                     const Tensor& inv_std, const Tensor& out_grad, bool training, Tensor* x_grad,
                     Tensor* weight_grad, Tensor* bias_grad) {
  const aclnn::OutputMask mask = {is_wanted(x_grad), is_wanted(weight_grad), is_wanted(bias_grad)};
  Work work(DType::FLOAT32, kFloats);
  const Tensor grad = by_channel(out_grad);
  const Tensor input_grad = mask[0] ? reshaped(work.output(x_grad), grad.shape()) : Tensor();
  // Epsilon is inside this already.
  const Tensor variance = mapped(&reciprocal, mapped(&square, inv_std));
  const Tensor spread = training && !batch_norm_saves_variance() ? inv_std : variance;
  run(aclnn::kBatchNormBackward, grad, by_channel(or_zeros(x)),
      weight ? work.input(or_zeros(*weight)) : filled(mean, mean.shape(), 1), mean, variance, mean,
      spread, training, 0.0, mask, input_grad, work.output(weight_grad), work.output(bias_grad));
  work.finish();
}

}  // namespace oarlock::npu
