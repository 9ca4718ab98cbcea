// What cummax and cummin ask of the CPU.
#pragma once

#include <cstdint>

#include "cc/core/tensor.h"

namespace oarlock::cpu {

enum class Extreme : uint8_t { kLargest, kSmallest };

struct RunningExtremes {
  Tensor values;  // In the dtype in which `x` is computed.
  Tensor places;
};

// For each element, the extreme so far along `axis`, and its latest place. NaN counts as extreme.
RunningExtremes running_extremes(Extreme extreme, const Tensor& x, int axis);

}  // namespace oarlock::cpu
