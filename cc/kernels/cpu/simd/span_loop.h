// The inner loop of each element-wise op, over contiguous elements of one dtype.
#pragma once

#include <cstdint>
#include <string_view>

#include "cc/core/dtype.h"
#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

// `inputs` are the op's arguments in their declared order, with attributes converted to the
// element type. Bit i of `repeated` says that inputs[i] is one value and not `count` of them, as
// it must be for an attribute. `out` may be one of the inputs. An element's result does not depend
// on where it lies in the span.
using SpanLoop = void (*)(const void* const* inputs, unsigned repeated, void* out, int64_t count);

inline constexpr int kMaxLoopInputs = 4;

// The ops that, for float32 and float64, are their loop and nothing more.
// clang-format off
#define OARLOCK_FUSABLE_OPS(X)                                                                  \
  X(add) X(subtract) X(multiply) X(divide) X(floor_divide) X(remainder) X(pow) X(maximum)       \
  X(minimum) X(atan2) X(neg) X(abs) X(sign) X(square) X(scale) X(clip) X(reciprocal) X(sqrt)    \
  X(rsqrt) X(exp) X(expm1) X(log) X(log2) X(log10) X(log1p) X(sin) X(cos) X(tan) X(asin)        \
  X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(erf) X(floor) X(ceil) X(trunc) X(relu) X(relu6)     \
  X(leaky_relu) X(elu) X(gelu) X(sigmoid) X(log_sigmoid) X(silu) X(mish) X(softplus)            \
  X(hardtanh) X(hardsigmoid) X(hardswish)

enum class Loop : uint8_t {
#define OARLOCK_ENUMERATOR(name) name,
  OARLOCK_FUSABLE_OPS(OARLOCK_ENUMERATOR)
#undef OARLOCK_ENUMERATOR
  bitwise_and, bitwise_or, bitwise_xor, bitwise_not,
  // These write bools.
  equal, not_equal, less_than, less_equal, isnan, isinf, isfinite, isclose,
  // Steps of other kernels.
  round_scaled, squared_difference, shifted_exp, shifted_log, bce_loss,
};
// clang-format on

// Specialised for each op in the sources that are compiled once for each instruction set.
template <Isa isa, auto op>
SpanLoop compiled_loop(DType dtype);

// Null if the op has no loop for that dtype. Using it links the loops of this op alone.
template <auto op>
SpanLoop span_loop(DType dtype) {
  return OARLOCK_SIMD(compiled_loop, op)(dtype);
}

// The same by name, among OARLOCK_FUSABLE_OPS. Using it links the loops of them all.
SpanLoop find_span_loop(std::string_view op, DType dtype);

}  // namespace oarlock::cpu
