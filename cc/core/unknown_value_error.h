// The error of a shape rule that needs what a trace does not know.
#pragma once

#include "cc/core/errors.h"

namespace oarlock {

// A size or an attribute is known only when the traced program runs. An eager call never throws
// this, so the tracer refuses the call, and keeps the error from the user's handlers.
struct UnknownValueError : ValueError {
  using ValueError::ValueError;
};

}  // namespace oarlock
