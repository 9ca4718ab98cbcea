// `out=` without a temporary, for an element-wise op whose operands are just like `out`.
#pragma once

#include "python/ext/parameters.h"

namespace oarlock::python {

// The call's `out`, as a new reference, once it holds the result. Null if this way does not serve.
PyObject* run_straight_into_out(const OpInfo& op, const BoundCall& call);

}  // namespace oarlock::python
