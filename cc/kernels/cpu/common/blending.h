// What the op `blend` asks of the CPU.
#pragma once

#include "cc/core/tensor.h"

namespace oarlock::cpu {

// It adds the terms in the order of the rows. Throws IndexError as index_select does.
Tensor blended(const Tensor& x, const Tensor& indices, const Tensor& weights, int axis);

}  // namespace oarlock::cpu
