// For composites whose checks or steps depend on the elements, which a trace does not have.
#pragma once

#include "cc/composite/common.h"

namespace oarlock::composite {

// The value of an integer or bool tensor of one element, or `while_tracing`.
inline int64_t integer_in(const Tensor& x, int64_t while_tracing) {
  const Tensor value = cast(x, DType::INT64);  // A placeholder while tracing, even for a constant.
  return value.is_placeholder() ? while_tracing : *copy_to(value, Device::cpu()).data<int64_t>();
}

// False while tracing.
inline bool is_true_anywhere(const Tensor& mask) { return integer_in(any(mask), 0) != 0; }

}  // namespace oarlock::composite
