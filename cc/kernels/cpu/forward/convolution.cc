#include "cc/kernels/cpu/common/convolution.h"

#include <optional>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {

namespace {

void fill_with_bias(const std::optional<Tensor>& bias, Tensor& out) {
  bias ? copy_into(out, reshaped(*bias, {bias->numel(), 1, 1})) : fill_with(out, 0);
}

}  // namespace

void conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
            const IntArray& stride, const IntArray& padding, const IntArray& dilation, int groups,
            bool same, Tensor* out) {
  if (out->numel() == 0) return;
  if (x.numel() == 0) return fill_with_bias(bias, *out);
  correlate(Pass::kOutput, x, weight, bias.value_or(Tensor()), groups,
            convolution_windows(x.shape(), weight.shape(), stride, padding, dilation, same), *out);
}

void conv2d_transpose_at_once(const Tensor& x, const Tensor& weight,
                              const std::optional<Tensor>& bias, const IntArray& stride,
                              const IntArray& padding, const IntArray& dilation, int groups,
                              const IntArray& /*size*/, Tensor* out) {
  if (out->numel() == 0) return;
  if (x.numel() == 0) return fill_with_bias(bias, *out);
  const Windows windows =
      convolution_windows(out->shape(), weight.shape(), stride, padding, dilation, /*same=*/false);
  correlate(Pass::kInputGrad, x, weight, bias.value_or(Tensor()), groups, windows, *out);
}

}  // namespace oarlock::cpu
