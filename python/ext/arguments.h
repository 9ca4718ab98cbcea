// Python objects to the values that ops take, and back.
#pragma once

#include "cc/core/op_table.h"
#include "python/ext/python_types.h"

namespace oarlock::python {

bool is_number(PyObject* object);  // Python's or NumPy's.
bool is_array(PyObject* object);   // NumPy's.
bool is_dtype_or_text(PyObject* object);

// These throw oarlock's errors; `name` is the argument's, for the message.
// With `as_real`, an integer of any size becomes a real.
Scalar to_scalar(PyObject* object, const char* name, bool as_real = false);
IntArray to_int_array(PyObject* object, const char* name);
DType to_dtype(PyObject* object, const char* name);
Device to_device(PyObject* object, const char* name);
// Null or None gives the default, or an absent optional. Numbers are not made into tensors here.
Value to_value(PyObject* object, const ArgumentInfo& argument);

// None gives an undefined tensor. `what` starts the message of the TypeError for anything else.
Tensor tensor_or_none(py::handle object, const char* what);
std::vector<Tensor> tensors_or_none(const py::list& objects, const char* what);

// These return new references, and throw on failure.
PyObject* from_scalar(const Scalar& scalar);
PyObject* from_shape(const Shape& shape);  // A list, with None for unknown sizes.
PyObject* from_dtype(DType dtype);
PyObject* from_device(Device device);
PyObject* from_value(const Value& value);

}  // namespace oarlock::python
