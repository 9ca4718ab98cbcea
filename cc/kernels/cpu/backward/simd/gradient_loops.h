// The SIMD loops and row routines of gradient kernels.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {

// For span_loop. gradient_loops.cc shows the inputs of each.
// clang-format off
enum class GradLoop : uint8_t {
  // For one side of a binary op.
  divide_y, remainder_y, pow_x, pow_y, maximum_x, atan2_x, bce_loss_input, bce_loss_label,
  // For a unary op.
  abs, square, clip, reciprocal, sqrt, rsqrt, expm1, log1p, tan, asin, atan, tanh, erf, relu,
  leaky_relu, elu, gelu, sigmoid, log_sigmoid, silu, mish, softplus, hardtanh, hardsigmoid,
  hardswish,
  // Steps of other gradients.
  scaled_product, scaled_quotient, matches, product_of_others, logsumexp, variance,
};
// clang-format on

// Call these through OARLOCK_SIMD. `x_grad` may be `out_grad`.
template <Isa isa, class T>
void softmax_grad_row(const T* out, const T* out_grad, int64_t length, T* x_grad);
template <Isa isa, class T>
void log_softmax_grad_row(const T* out, const T* out_grad, int64_t length, T* x_grad);

// Adds to `weight_grad` and `bias_grad`. They, `weight` and `x_grad` may each be null.
template <Isa isa, class T>
void layer_norm_grad_row(const T* x, const T* weight, const T* out_grad, double epsilon,
                         int64_t length, T* x_grad, T* weight_grad, T* bias_grad);

}  // namespace oarlock::cpu
