// The classes and functions, written in Python, that the extension makes or calls.
#pragma once

#include <pybind11/pybind11.h>

#include <array>

#include "cc/core/dtype.h"

namespace oarlock::python {

namespace py = pybind11;

// Filled in as the package is imported, and never released.
struct PythonTypes {
  PyTypeObject* tensor = nullptr;
  PyObject* place = nullptr;
  std::array<PyObject*, kDTypeTraits.size()> dtypes = {};  // Indexed by DType.
  PyObject* as_dtype = nullptr;
};
inline constinit PythonTypes python_types;

// Takes over the result of a C API call, or throws what the call raised.
inline py::object checked(PyObject* result) {
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

template <class T>
PyType_Slot slot(int id, T* value) {
  return {id, reinterpret_cast<void*>(value)};
}

}  // namespace oarlock::python
