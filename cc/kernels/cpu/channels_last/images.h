// Moves images between layouts. Each of these uses the thread pool.
#pragma once

#include "cc/kernels/cpu/channels_last/loops.h"

namespace oarlock::cpu::channels_last {

// `planes` is contiguous, and [count, channels, height, width].
void from_planes(const float* planes, const Images& out);
void to_planes(const Images& in, float* planes);

// Copies `in` to the row `top` and the column `left` of `out`, and fills the rest with zeros.
void pad(const Images& in, int64_t top, int64_t left, const Images& out);

}  // namespace oarlock::cpu::channels_last
