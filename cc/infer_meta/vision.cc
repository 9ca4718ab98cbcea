#include "cc/infer_meta/common.h"
#include "cc/infer_meta/dtypes.h"
#include "cc/infer_meta/windows.h"

namespace oarlock {
namespace {

void check_per_channel(const char* name, const TensorMeta* values, int64_t channels, DType dtype) {
  if (!values) return;
  check_dtype_suits(name, values->dtype, dtype);
  check_shape_is(name, *values, {channels});
}

}  // namespace

void Conv2dInferMeta(const TensorMeta& x, const TensorMeta& weight, const TensorMeta* bias,
                     const IntArray& stride, const IntArray& padding, const IntArray& dilation,
                     int groups, bool same, TensorMeta* out) {
  check_rank_is("x", x, 4);
  check_rank_is("weight", weight, 4);
  check_dtype_is("weight", weight.dtype, x.dtype);
  const int64_t filters = weight.shape[0];
  if (bias) {
    check_dtype_is("bias", bias->dtype, x.dtype);
    check_shape_is("bias", *bias, {filters});
  }
  OARLOCK_CHECK(groups > 0 && (!is_known(filters) || filters % groups == 0), ValueError,
                "groups must be positive and divide the ", filters, " filters, got ", groups);
  OARLOCK_CHECK(dims_agree(x.shape[1], multiply_dims(weight.shape[1], groups)), ValueError,
                "x of shape ", x.shape, " does not have the channels that a weight of shape ",
                weight.shape, " takes with groups=", groups);
  const Windows windows =
      convolution_windows(x.shape, weight.shape, stride, padding, dilation, same);
  *out = {{x.shape[0], filters, windows.rows.output, windows.columns.output}, x.dtype};
}

void Conv2dTransposeInferMeta(const TensorMeta& x, const TensorMeta& weight, const TensorMeta* bias,
                              const IntArray& stride, const IntArray& padding,
                              const IntArray& dilation, int groups, const IntArray& size,
                              TensorMeta* out) {
  check_rank_is("x", x, 4);
  check_rank_is("weight", weight, 4);
  OARLOCK_CHECK(groups > 0, ValueError, "groups must be positive, got ", groups);
  const auto may_be_positive = [](int64_t length) { return length > 0 || !is_known(length); };
  OARLOCK_CHECK(size.size() == 2 && may_be_positive(size[0]) && may_be_positive(size[1]),
                ValueError, "size must be a positive height and width, got ", size);
  *out = {{x.shape[0], multiply_dims(weight.shape[1], groups), size[0], size[1]}, x.dtype};
  if (bias) {
    check_dtype_is("bias", bias->dtype, x.dtype);
    check_shape_is("bias", *bias, {out->shape[1]});
  }
  TensorMeta convolved;
  Conv2dInferMeta(*out, weight, nullptr, stride, padding, dilation, groups, /*same=*/false,
                  &convolved);
  check_shape_is("x", x, convolved.shape);
}

void AvgPool2dInferMeta(const TensorMeta& x, const IntArray& kernel_size, const IntArray& stride,
                        const IntArray& padding, bool ceil_mode, bool same, TensorMeta* out) {
  check_rank_is("x", x, 4);
  const Windows windows = pooling_windows(x.shape, kernel_size, stride, padding, ceil_mode, same);
  *out = {{x.shape[0], x.shape[1], windows.rows.output, windows.columns.output}, x.dtype};
}

void MaxPool2dInferMeta(const TensorMeta& x, const IntArray& kernel_size, const IntArray& stride,
                        const IntArray& padding, bool ceil_mode, bool same, TensorMeta* out,
                        TensorMeta* mask) {
  AvgPool2dInferMeta(x, kernel_size, stride, padding, ceil_mode, same, out);
  *mask = {out->shape, DType::INT64};
}

void AdaptiveAvgPool2dInferMeta(const TensorMeta& x, const IntArray& output_size, TensorMeta* out) {
  check_rank_is("x", x, 4);
  OARLOCK_CHECK(x.shape[2] != 0 && x.shape[3] != 0, ValueError,
                "the height and width of x must not be 0, got the shape ", x.shape);
  OARLOCK_CHECK(output_size.size() == 1 || output_size.size() == 2, ValueError,
                "output_size must be one or two numbers, got ", output_size);
  *out = {{x.shape[0], x.shape[1], output_size.front(), output_size.back()}, x.dtype};
}

void AdaptiveMaxPool2dInferMeta(const TensorMeta& x, const IntArray& output_size, TensorMeta* out,
                                TensorMeta* mask) {
  AdaptiveAvgPool2dInferMeta(x, output_size, out);
  *mask = {out->shape, DType::INT64};
}

void BatchNormInferMeta(const TensorMeta& x, const TensorMeta& running_mean,
                        const TensorMeta& running_var, const TensorMeta* weight,
                        const TensorMeta* bias, bool training, double epsilon, TensorMeta* out,
                        TensorMeta* next_mean, TensorMeta* next_var, TensorMeta* mean,
                        TensorMeta* inv_std) {
  check_rank_at_least("x", x, 2);
  const int64_t channels = x.shape[1];
  check_per_channel("running_mean", &running_mean, channels, x.dtype);
  check_per_channel("running_var", &running_var, channels, x.dtype);
  check_per_channel("weight", weight, channels, x.dtype);
  check_per_channel("bias", bias, channels, x.dtype);
  OARLOCK_CHECK(epsilon >= 0, ValueError, "epsilon must not be negative, got ", epsilon);
  OARLOCK_CHECK(!training || channels <= 0 || x.numel() != channels, ValueError,
                "training needs more than one value for each channel, got the shape ", x.shape);
  *out = x;
  *next_mean = {{channels}, running_mean.dtype};
  *next_var = {{channels}, running_var.dtype};
  *mean = *inv_std = {{channels}, compute_dtype(x.dtype)};
}

}  // namespace oarlock
