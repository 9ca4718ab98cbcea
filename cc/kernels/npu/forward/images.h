// The arguments of convolution, pooling and batch norm, as aclnn takes them.
#pragma once

#include "cc/infer_meta/windows.h"
#include "cc/kernels/npu/forward/arithmetic.h"

namespace oarlock::npu {

// The padding that aclnn does not take, which is added to the input instead.
class ExtraPadding {
 public:
  void add_axis(int64_t before, int64_t after);

  explicit operator bool() const { return sides_ != IntArray(sides_.size(), 0); }
  int64_t before(size_t axis) const { return sides_[2 * axis]; }
  Shape padded_shape(Shape shape) const;
  Tensor padded(const Tensor& x, const Scalar& value) const;
  Tensor cropped(const Tensor& x) const { return cpu::without_padding(x, sides_); }

 private:
  IntArray sides_ = {0, 0, 0, 0};  // Before and after each axis, starting with batch and channels.
};

// aclnn pads both sides of an axis alike, and by at most 255.
struct ConvolutionLayout {
  explicit ConvolutionLayout(const Windows& windows);

  IntArray stride;
  IntArray dilation;
  IntArray padding;
  ExtraPadding extra;
};

// aclnn pads both sides alike, and by at most half a window. Otherwise all the padding is extra.
struct PoolingLayout {
  // Throws Declined if a window may hold only padding.
  PoolingLayout(const Windows& windows, bool ceil_mode);

  // Given extra padding, aclnn only sums each window. This is what an average divides that by.
  Tensor divisors(const Tensor& like, bool exclusive, int divisor) const;
  Tensor window_sums(const Tensor& padded) const;

  Windows windows;
  IntArray kernel;
  IntArray stride;
  IntArray padding;
  bool ceil_mode;
  ExtraPadding extra;
};

// A tensor of channels, as float32 [batch, channels, the rest].
Tensor by_channel(const Tensor& x);
// Whether what BatchNorm saves is the variance, and not 1 / deviation. Throws Declined if the chip
// is unknown.
bool batch_norm_saves_variance();

}  // namespace oarlock::npu
