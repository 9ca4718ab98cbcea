// What cummax and cummin ask of the CPU.
#pragma once

#include <cstdint>

#include "cc/core/tensor.h"

namespace oarlock::cpu {

enum class Extreme : uint8_t { kLargest, kSmallest };

// For each element, the latest place along `axis` of the extreme so far. NaN counts as extreme.
Tensor places_of_running(Extreme extreme, const Tensor& x, int axis);

}  // namespace oarlock::cpu
