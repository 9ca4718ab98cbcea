// The SIMD loops and row routines of gradient kernels.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {

// For span_loop.
// clang-format off
namespace Loop {
// Generated from formulas. Each takes the arguments that its formula reads.
struct relu_grad; struct tanh_grad; struct sigmoid_grad; struct gelu_grad; struct silu_grad;
}  // namespace Loop
namespace GradLoop {
// Steps of other gradients. gradient_loops.cc shows the inputs of each.
struct matches; struct product_of_others; struct logsumexp; struct variance;
}  // namespace GradLoop
// clang-format on

// Call these through OARLOCK_SIMD. `x_grad` may be `out_grad`.
template <Isa isa, class T>
void softmax_grad_row(const T* out, const T* out_grad, int64_t length, T* x_grad);
template <Isa isa, class T>
void log_softmax_grad_row(const T* out, const T* out_grad, int64_t length, T* x_grad);

// The gradient of softmax_columns, times `factor`. It replaces that of `out`, in `grad`.
template <Isa isa, class T>
void softmax_grad_columns(const T* out, T* grad, int64_t rows, int64_t columns, T factor);

// Adds to `weight_grad` and `bias_grad`. They, `weight` and `x_grad` may each be null.
template <Isa isa, class T>
void layer_norm_grad_row(const T* x, const T* weight, const T* out_grad, double epsilon,
                         int64_t length, T* x_grad, T* weight_grad, T* bias_grad);

// For group_norm_row. It sets the row's own share of the last two gradients. `x_grad` may be null.
template <Isa isa, class T>
void group_norm_grad_row(const T* x, const T* weight, const T* out_grad, double epsilon,
                         int64_t channels, int64_t length, T* x_grad, T* weight_grad, T* bias_grad);

}  // namespace oarlock::cpu
