// The inner loop of each element-wise op, over contiguous elements of one dtype.
#pragma once

#include <cstdint>

#include "cc/core/dtype.h"
#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

// `inputs` are the op's arguments in their declared order, with attributes converted to the
// element type. Bit i of `repeated` says that inputs[i] is one value and not `count` of them, as
// it must be for an attribute. `out` may be one of the inputs. An element's result does not depend
// on where it lies in the span.
using SpanLoop = void (*)(const void* const* inputs, unsigned repeated, void* out, int64_t count);
// Gives null if there is no loop for that dtype.
using LoopFinder = SpanLoop (*)(DType);

inline constexpr int kMaxLoopInputs = 8;

// A loop is named by a type that is only declared, and the linker finds it.
// clang-format off
namespace Loop {
// Generated from formulas. These are the ones that kernels written by hand use too.
struct add; struct subtract; struct multiply; struct divide; struct floor_divide; struct remainder;
struct pow; struct scale; struct clip; struct relu; struct tanh; struct sigmoid; struct gelu;
struct silu; struct sin; struct cos;
// In special_loops.cc.
struct inverse_error_function; struct bessel; struct inverse_power_sum; struct next_float;
struct gaussian_radius; struct log_arrival;
// In incomplete_gamma.cc.
struct gamma_share;
// In bit_loops.cc.
struct shift_left; struct shift_right; struct common_divisor; struct mantissa_of; struct exponent_of;
struct times_power_of_two;
// The rest are in step_loops.cc.
struct bitwise_and; struct bitwise_or; struct bitwise_xor; struct bitwise_not;
struct round_scaled; struct squared_difference; struct shifted_exp; struct shifted_log;
struct bce_loss; struct round_whole; struct add_multiple; struct exp_below_peak;
// The first input of these is a mask.
struct choose; struct scale_kept;
// These write bools.
struct equal; struct not_equal; struct less_than; struct less_equal; struct isnan; struct isinf;
struct isfinite; struct isclose;
}  // namespace Loop
// clang-format on

// Specialised for each op in the sources that are compiled once for each instruction set.
template <Isa isa, class Op>
SpanLoop compiled_loop(DType dtype);

// The op's LoopFinder. Using it links the loops of this op alone.
template <class Op>
SpanLoop span_loop(DType dtype) {
  return OARLOCK_SIMD(compiled_loop, Op)(dtype);
}

}  // namespace oarlock::cpu
