// The loop under copy_into.
#pragma once

#include "cc/core/tensor.h"

namespace oarlock::detail {

// Both are in host memory, have one shape, are not empty, and do not overlap.
void copy_on_host(const Tensor& target, const Tensor& source);

}  // namespace oarlock::detail
