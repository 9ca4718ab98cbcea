// The arguments of convolution, pooling and batch norm, as aclnn takes them.
#pragma once

#include "cc/infer_meta/windows.h"
#include "cc/kernels/npu/forward/arithmetic.h"

namespace oarlock::npu {

// aclnn pads both sides of an axis alike, and by at most 255. The rest is added to the input.
struct ConvolutionLayout {
  explicit ConvolutionLayout(const Windows& windows);

  bool pads_input() const { return extra != IntArray(extra.size(), 0); }
  Tensor padded(const Tensor& x) const;

  IntArray stride;
  IntArray dilation;
  IntArray padding;
  IntArray extra;  // Before and after each of the four axes.
};

struct PoolingLayout {
  // Throws Declined for padding that aclnn does not take.
  explicit PoolingLayout(const Windows& windows);

  IntArray kernel;
  IntArray stride;
  IntArray padding;
};

// A tensor of channels, as float32 [batch, channels, the rest].
Tensor by_channel(const Tensor& x);
// Whether what BatchNorm saves is the variance, and not 1 / deviation. Throws Declined if the chip
// is unknown.
bool batch_norm_saves_variance();

}  // namespace oarlock::npu
