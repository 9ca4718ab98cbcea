// Calling an op of the op tables with Python arguments.
#pragma once

#include <string_view>

#include "cc/core/op_table.h"
#include "cc/core/small_vector.h"
#include "python/ext/python_types.h"

namespace oarlock::python {

// One borrowed reference for each of the op's arguments, null where it was left out.
using BoundArguments = SmallVector<PyObject*, 8>;

const OpInfo& op_named(OpTable table, std::string_view name);  // Throws ValueError.

// Runs the op, or hands it to the thread's tracer. Returns a new reference, and throws on failure.
PyObject* call_op(const OpInfo& op, const BoundArguments& arguments);

}  // namespace oarlock::python
