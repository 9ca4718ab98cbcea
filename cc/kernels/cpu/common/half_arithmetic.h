// For an op of one instruction, widening whole tiles of halves costs more than the op itself. These
// loops widen and round in registers.
#pragma once

#include "cc/kernels/cpu/simd/reduction_loops.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {

// The op's loop on elements of `dtype`, none of them repeated, with the same results. Null if there
// is none here.
SpanLoop half_loop(LoopFinder op, DType dtype);

// Sums each row of `dtype` into a float32. Null if there is no such loop here.
ReduceLoops::Function half_row_sums(DType dtype);

}  // namespace oarlock::cpu
