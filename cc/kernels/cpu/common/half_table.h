// A 16-bit float has so few values that a large tensor repeats each many times. For a costly
// function of one, it is quicker to work out each value once and look the elements up.
#pragma once

#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::cpu {

// As map_elements, with the same results. Returns false, having done nothing, unless one operand is
// like `out`, a large tensor of such floats, and each of the others is one value.
bool map_by_table(LoopFinder find, Operands operands, const Tensor& out);

}  // namespace oarlock::cpu
