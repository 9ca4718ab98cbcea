// What difference_sums and pdist ask of the CPU.
#pragma once

#include "cc/core/tensor.h"

namespace oarlock::cpu {

// `x` is [..., m, k] and `y` is [..., n, k], of one dtype, and neither is empty.
// Gives [..., m, n].
Tensor difference_sums_of_rows(const Tensor& x, const Tensor& y, bool squares);

// The same for each row of the matrix `x`, which is not empty, and each later row.
Tensor difference_sums_of_pairs(const Tensor& x, bool squares);

}  // namespace oarlock::cpu
