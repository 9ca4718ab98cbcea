// The element-wise choice behind where, masked_fill and their gradients.
#pragma once

#include "cc/core/tensor.h"

namespace oarlock::cpu {

// out = condition ? x : y. The inputs are broadcast, and `x` and `y` converted, to fit `out`, which
// is contiguous and may be one of them.
void choose(const Tensor& condition, const Tensor& x, const Tensor& y, const Tensor& out);

// out = mask ? x * the scale of dropout : 0, with `mask` broadcast.
void apply_dropout_mask(const Tensor& mask, const Tensor& x, double p, bool upscale,
                        const Tensor& out);

}  // namespace oarlock::cpu
