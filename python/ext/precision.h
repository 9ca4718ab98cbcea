// auto_cast and the default dtype. Both only change the arguments of a call from Python, so a
// traced program holds their casts and dtypes, and runs the same whatever they are later.
#pragma once

#include "python/ext/blocks.h"
#include "python/ext/op_call.h"
#include "python/ext/tensor_object.h"

namespace oarlock::python {

// The dtype to cast an argument's tensors to, or to pass for a DataType that was left out.
struct Retyping {
  size_t position;
  DType dtype;
};
using Retypings = SmallVector<Retyping, 4>;
Retypings retypings(const OpInfo& op, const BoundArguments& arguments);

constexpr bool is_castable(DType dtype) {
  return is_floating(dtype) && compute_dtype(dtype) == DType::FLOAT32;
}
constexpr bool needs_cast(DType dtype, DType wanted) {
  return dtype != wanted && is_castable(dtype);
}

// The argument is an `AutoCastRules` of oarlock/amp/_auto_cast.py, or None for off.
Changes auto_cast_changes(PyObject* rules);

// A number that differs whenever `retypings` could.
int64_t precision_code();

// Visits a tensor, or those in a list or a tuple. `object` may be null.
void for_each_tensor(PyObject* object, const auto& visit) {
  if (!object) return;
  if (is_tensor(object)) return visit(tensor_of(object));
  if (!PyList_Check(object) && !PyTuple_Check(object)) return;
  for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(object); ++i) {
    PyObject* item = PySequence_Fast_GET_ITEM(object, i);
    if (is_tensor(item)) visit(tensor_of(item));
  }
}

}  // namespace oarlock::python
