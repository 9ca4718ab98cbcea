// `_C.Op`: an op as a Python function, or a method. The generated `_ops.py` makes one for each op.
#pragma once

#include "python/ext/python_types.h"

namespace oarlock::python {

void add_op_function(py::module_& module);

}  // namespace oarlock::python
