// The thread's tracer: while there is one, it is asked about every op and every read of a tensor.
#pragma once

#include <initializer_list>
#include <span>

#include "python/ext/python_types.h"

namespace oarlock::python {

// An owned reference, or null.
inline constinit thread_local PyObject* thread_tracer = nullptr;

inline bool tracing() { return thread_tracer != nullptr; }

// Calls a method of the tracer. There is no tracer meanwhile, so the method can use tensors.
py::object ask_tracer(const char* method, std::initializer_list<py::handle> arguments);

// Lets the tracer refuse a read of the tensor's data, or answer it. None means go ahead.
py::object announce_read(py::handle tensor, const char* what);
// For an action that a traced program cannot hold, so that the tracer can refuse it.
void announce(std::span<const Tensor> tensors, const char* action);

// The class of stand-ins for numbers that are known only when a traced program runs.
struct UnknownNumber {
  DType dtype;
};

void bind_tracing(py::module_& module);

}  // namespace oarlock::python
