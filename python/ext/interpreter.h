// Core's errors, warnings and long kernels, as the interpreter needs them.
#pragma once

#include <memory>

#include "python/ext/blocks.h"
#include "python/ext/python_types.h"

namespace oarlock::python {

// Installs the exception translator, the warning handler and the hooks that release the GIL.
void connect_core_to_interpreter();

// The class as which UnknownValueError reaches Python. A borrowed reference.
PyObject* unknown_value_error();

// A reference that may be let go on any thread, or after the interpreter has ended.
std::shared_ptr<py::object> hold(py::object object);

// Sets Python's error from the exception being handled.
void raise_current_exception() noexcept;

// Runs `body` for a slot of the C API, which reports an error by returning `failure`.
template <class Result, class Body>
Result guarded(Result failure, const Body& body) noexcept {
  follow_task();
  try {
    return body();
  } catch (...) {
    raise_current_exception();
    return failure;
  }
}

template <class Body>
PyObject* guarded(const Body& body) noexcept {
  return guarded<PyObject*>(nullptr, body);
}

}  // namespace oarlock::python
