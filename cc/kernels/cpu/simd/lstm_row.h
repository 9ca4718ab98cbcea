// One step of one sequence through an LSTM's gates. Call it through OARLOCK_SIMD.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

// `gates` has four runs of `size` sums, and gets their activations. `next_memory` may be null.
template <Isa isa, class T>
void lstm_row(T* gates, const T* memory, int64_t size, T* out, T* next_memory);

}  // namespace oarlock::cpu
