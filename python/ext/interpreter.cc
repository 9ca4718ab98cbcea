#include "python/ext/interpreter.h"

#include <cxxabi.h>
#include <unistd.h>

#include <utility>

#include "cc/core/dispatch.h"
#include "cc/core/unknown_value_error.h"
#include "cc/core/warnings.h"

namespace oarlock::python {
namespace {

PyObject* exception_class(const Error& error) {
  if (dynamic_cast<const UnknownValueError*>(&error)) return unknown_value_error();
  if (dynamic_cast<const ValueError*>(&error)) return PyExc_ValueError;
  if (dynamic_cast<const TypeError*>(&error)) return PyExc_TypeError;
  if (dynamic_cast<const IndexError*>(&error)) return PyExc_IndexError;
  if (dynamic_cast<const OverflowError*>(&error)) return PyExc_OverflowError;
  if (dynamic_cast<const ZeroDivisionError*>(&error)) return PyExc_ZeroDivisionError;
  if (dynamic_cast<const MemoryError*>(&error)) return PyExc_MemoryError;
  if (dynamic_cast<const NotImplementedError*>(&error)) return PyExc_NotImplementedError;
  return PyExc_RuntimeError;
}

void translate(std::exception_ptr exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    PyErr_Format(exception_class(error), "%s", error.what());  // Replaces what is not UTF-8.
  }
}

void warn_in_python(const std::string& message) {
  const py::gil_scoped_acquire gil;
  if (PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s", message.c_str()) < 0) {
    throw py::error_already_set();
  }
}

void* release_gil() noexcept {
  return Py_IsInitialized() && PyGILState_Check() ? PyEval_SaveThread() : nullptr;
}

void retake_gil(void* state) noexcept {
  try {
    PyEval_RestoreThread(static_cast<PyThreadState*>(state));
  } catch (abi::__forced_unwind&) {
    // The interpreter is exiting and ends this daemon thread. Unwinding would run destructors
    // without the GIL, so wait for the process to end instead.
    for (;;) pause();
  }
}

}  // namespace

PyObject* unknown_value_error() {
  static PyObject* const cls =
      PyErr_NewException("oarlock._C.tracing.UnknownValueError", PyExc_ValueError, nullptr);
  return cls;
}

void connect_core_to_interpreter() {
  py::register_local_exception_translator(&translate);
  set_warning_handler(&warn_in_python);
  set_long_kernel_hooks({&release_gil, &retake_gil});
}

std::shared_ptr<py::object> hold(py::object object) {
  return {new py::object(std::move(object)), [](py::object* held) {
            if (!Py_IsInitialized()) return;
            const py::gil_scoped_acquire gil;
            delete held;
          }};
}

void raise_current_exception() noexcept { py::detail::try_translate_exceptions(); }

}  // namespace oarlock::python
