// Lets Python's collector free cycles that pass through the tape, such as a layer whose method is a
// hook on its own weight.
//
// Note [Mirrors of the tape]
// Tensors and nodes are counted in C++, where the collector cannot look, and other threads may
// change those counts while it runs. So as a collection starts, we find the parts of the tape whose
// every reference comes from a Python tensor or from another such part. Each one that leads to a
// Python object gets a mirror: a Python object that refers to what the part refers to. The mirrors
// last until the collection ends. Whatever C++ holds in any other way has none, and the collector
// takes the objects that it leads to as alive.
#pragma once

#include <memory>
#include <unordered_map>

#include "python/ext/python_types.h"

namespace oarlock::autograd {
struct Node;
}

namespace oarlock::python {

// A reference for `node` alone to own. It may be let go on any thread, or after the interpreter has
// ended.
std::shared_ptr<py::object> hold_for(const autograd::Node& node, py::object object);
bool holds_objects(const autograd::Node& node);

// The mirror that each Python tensor owns. Empty between collections.
inline auto& tensor_mirrors = *new std::unordered_map<PyObject*, py::object>;

}  // namespace oarlock::python
