// The gradient of broadcasting.
#pragma once

#include "cc/core/tensor.h"

namespace oarlock::cpu {

// Sums x down to the shape of `*out`, which is allocated already.
void sum_to(const Tensor& x, Tensor* out);

}  // namespace oarlock::cpu
