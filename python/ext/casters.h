// Lets functions bound with pybind11 take and return core's types. A function that takes one
// may use the thread's settings, so loading an argument makes them the running task's.
#pragma once

#include "python/ext/arguments.h"
#include "python/ext/blocks.h"
#include "python/ext/tensor_object.h"

namespace pybind11::detail {

// None is the undefined tensor as a result, but not as an argument: use std::optional for that.
template <>
struct type_caster<oarlock::Tensor> {
  PYBIND11_TYPE_CASTER(oarlock::Tensor, const_name("Tensor"));
  bool load(handle source, bool) {
    if (!oarlock::python::is_tensor(source.ptr())) return false;
    oarlock::python::follow_task();
    value = oarlock::python::tensor_of(source.ptr());
    return true;
  }
  static handle cast(oarlock::Tensor tensor, return_value_policy, handle) {
    return oarlock::python::wrap(std::move(tensor));
  }
};

// A wrong argument throws, which says more than pybind11's list of overloads would.
#define OARLOCK_CASTER(Type, python_name, to, from)                       \
  template <>                                                             \
  struct type_caster<Type> {                                              \
    PYBIND11_TYPE_CASTER(Type, const_name(python_name));                  \
    bool load(handle source, bool) {                                      \
      oarlock::python::follow_task();                                     \
      value = oarlock::python::to(source.ptr(), python_name);             \
      return true;                                                        \
    }                                                                     \
    static handle cast(const Type& source, return_value_policy, handle) { \
      return oarlock::python::from(source);                               \
    }                                                                     \
  }

OARLOCK_CASTER(oarlock::DType, "dtype", to_dtype, from_dtype);
OARLOCK_CASTER(oarlock::Device, "place", to_device, from_device);
OARLOCK_CASTER(oarlock::Scalar, "number", to_scalar, from_scalar);
OARLOCK_CASTER(oarlock::Shape, "shape", to_int_array, from_shape);

#undef OARLOCK_CASTER

}  // namespace pybind11::detail
