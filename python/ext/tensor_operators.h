// `a + b`, `a < b`, `-a` and the rest: each calls the op of that meaning.
#pragma once

#include <vector>

#include "python/ext/python_types.h"

namespace oarlock::python {

std::vector<PyType_Slot> tensor_operator_slots();

}  // namespace oarlock::python
