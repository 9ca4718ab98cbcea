// The gradient of `lstm_row`. Call it through OARLOCK_SIMD.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

// The gradients of one sequence's states, which go from after a step to before it.
template <class T>
struct LstmSlopes {
  T* hidden;  // Left without what flows through the weight.
  T* memory;
};

// `gates` are the activations, and `memory` is from before the step. `out_grad` may be null.
template <Isa isa, class T>
void lstm_grad_row(const T* gates, const T* memory, const T* out_grad, int64_t size,
                   bool is_running, LstmSlopes<T> slopes, T* gates_grad);

}  // namespace oarlock::cpu
