// A released name for SmallVector.
#pragma once

#include "cc/core/small_vector.h"

namespace oarlock::autograd {

template <class T, size_t kInline>
using InlineVector = SmallVector<T, kInline>;

}  // namespace oarlock::autograd
