// For an op of one instruction, widening whole tiles of halves costs more than the op itself. These
// loops widen and round in registers, and give the same results.
#pragma once

#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {

// The op's loop on elements of `dtype`, none of them repeated. Null if there is none here.
SpanLoop half_loop(LoopFinder op, DType dtype);

}  // namespace oarlock::cpu
