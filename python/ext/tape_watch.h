// What Python does to each node as it is recorded: it notes the user's line for the search for NaN,
// and gives the saved tensors to `saved_tensors_hooks`.
#pragma once

#include "python/ext/blocks.h"

namespace oarlock::python {

// Nodes are looked at only while this count is above 0.
void count_tape_watcher(bool was_on, bool is_on);

// The argument is a `Hooks` of oarlock/autograd/_saved_tensors.py.
Changes saved_hooks_changes(PyObject* hooks);

}  // namespace oarlock::python
