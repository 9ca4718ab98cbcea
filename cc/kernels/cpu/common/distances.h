// What difference_sums asks of the CPU.
#pragma once

#include "cc/core/tensor.h"

namespace oarlock::cpu {

// `x` is [..., m, k] and `y` is [..., n, k], of one dtype, and neither is empty.
// Gives [..., m, n].
Tensor difference_sums_of_rows(const Tensor& x, const Tensor& y, bool squares);

}  // namespace oarlock::cpu
