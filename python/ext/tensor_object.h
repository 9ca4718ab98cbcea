// `_C.TensorBase`. It uses the C API, since pybind11's dispatch would cost more than a small op.
#pragma once

#include "cc/core/tensor.h"
#include "python/ext/python_types.h"

namespace oarlock::python {

struct TensorObject {
  PyObject_HEAD Tensor tensor;
};

inline constinit PyTypeObject* tensor_base_type = nullptr;

inline bool is_tensor(PyObject* object) {
  return Py_TYPE(object) == python_types.tensor || PyObject_TypeCheck(object, tensor_base_type);
}

// Throws for an object that `__new__` made and `__init__` never saw.
inline const Tensor& tensor_of(PyObject* object) {
  const Tensor& tensor = reinterpret_cast<TensorObject*>(object)->tensor;
  OARLOCK_CHECK(tensor.defined(), ValueError, "this Tensor was never initialised");
  return tensor;
}

// A new reference to a new object, or to None if the tensor is undefined. Throws on failure.
PyObject* wrap(Tensor tensor);

void add_tensor_base(py::module_& module);

}  // namespace oarlock::python
