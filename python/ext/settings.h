// The settings that guards hold, and how a guard's argument becomes changes to them.
#pragma once

#include <functional>
#include <span>

#include "python/ext/blocks.h"

namespace oarlock::python {

// Checks the argument of a guard or a setter, and changes nothing.
using ChangesFor = std::function<Changes(PyObject* argument)>;

struct NamedSwitch {
  const char* name;  // In `_C.guards`.
  ChangesFor changes_for;
  void (*check)(PyObject* argument) = nullptr;  // What can be checked before the guard is entered.
};

// A guard over a thread-local variable needs a row here, and a subclass of Guard that names it.
std::span<const NamedSwitch> thread_switches();

Setting& gradient_setting();
Setting& receiver_setting();
// A bool for Python alone to read, with a default for the process.
Setting& new_flag(bool on);
Changes flag_changes(Setting& flag, PyObject* argument);

// The index of an NPU that exists. None and "npu" mean the current one.
int npu_index(py::handle device);

}  // namespace oarlock::python
