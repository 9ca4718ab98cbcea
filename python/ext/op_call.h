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

// Runs the op just as it is given. Returns a new reference, and throws on failure.
PyObject* run_op(const OpInfo& op, const BoundArguments& arguments);

// How many tracers, auto_cast blocks, observers and other default dtypes there are, in all threads
// together, so that a call tests for all of them at once. The GIL protects it.
inline constinit int diversions = 0;
inline void count_diversion(bool was_on, bool is_on) { diversions += is_on - was_on; }
PyObject* divert(const OpInfo& op, const BoundArguments& arguments);  // In diversion.cc.

// `run_op`, as those would have it.
inline PyObject* call_op(const OpInfo& op, const BoundArguments& arguments) {
  if (diversions != 0) [[unlikely]] {
    return divert(op, arguments);
  }
  return run_op(op, arguments);
}

}  // namespace oarlock::python
