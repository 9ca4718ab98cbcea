#include "python/ext/tensor_object.h"

#include <vector>

#include "cc/autograd/variable.h"
#include "cc/core/copy.h"
#include "python/ext/arguments.h"
#include "python/ext/interpreter.h"
#include "python/ext/tape_cycles.h"
#include "python/ext/tensor_operators.h"
#include "python/ext/tracer.h"

namespace oarlock::python {
namespace {

Tensor& slot_of(PyObject* self) { return reinterpret_cast<TensorObject*>(self)->tensor; }

// tp_alloc zeroes the object, which is an undefined Tensor.
int initialise(PyObject* self, PyObject* arguments, PyObject* keywords) {
  return guarded(-1, [&] {
    const bool one_tensor = PyTuple_GET_SIZE(arguments) == 1 &&
                            is_tensor(PyTuple_GET_ITEM(arguments, 0)) &&
                            (!keywords || PyDict_GET_SIZE(keywords) == 0);
    OARLOCK_CHECK(one_tensor, TypeError, "Tensor() takes one Tensor; make one with to_tensor");
    OARLOCK_CHECK(!slot_of(self).defined(), TypeError, "this Tensor is already initialised");
    slot_of(self) = tensor_of(PyTuple_GET_ITEM(arguments, 0));
    return 0;
  });
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  if (!tensor_mirrors.empty()) tensor_mirrors.extract(self);  // Frees it once the map is in order.
  slot_of(self).~Tensor();
  type->tp_free(self);
  Py_DECREF(type);
}

// See Note [Mirrors of the tape].
int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  const auto mirror = tensor_mirrors.find(self);
  if (mirror != tensor_mirrors.end()) Py_VISIT(mirror->second.ptr());
  return 0;
}

template <PyObject* (*read)(const Tensor&)>
PyObject* get(PyObject* self, void*) {
  return guarded([&] { return read(tensor_of(self)); });
}

PyObject* read_ndim(const Tensor& x) { return PyLong_FromSize_t(x.rank()); }
PyObject* read_dtype(const Tensor& x) { return from_dtype(x.dtype()); }
PyObject* read_place(const Tensor& x) { return from_device(x.device()); }
PyObject* read_strides(const Tensor& x) { return from_shape(x.strides()); }
PyObject* read_offset(const Tensor& x) { return PyLong_FromSize_t(x.offset() * x.element_size()); }
PyObject* read_address(const Tensor& x) {
  void* address = x.address();
  x.storage().lend_for_ever();
  return PyLong_FromVoidPtr(address);
}
PyObject* read_producer(const Tensor& x) {
  return py::str(autograd::producer_name(x)).release().ptr();
}
PyObject* read_is_leaf(const Tensor& x) { return PyBool_FromLong(autograd::is_leaf(x)); }
PyObject* read_version(const Tensor& x) { return PyLong_FromUnsignedLongLong(x.version()); }
PyObject* read_is_placeholder(const Tensor& x) { return PyBool_FromLong(x.is_placeholder()); }
PyObject* read_is_contiguous(const Tensor& x) { return PyBool_FromLong(x.is_contiguous()); }
PyObject* read_layout(const Tensor& x) {
  return PyUnicode_FromString(to_string(x.layout()).c_str());
}
PyObject* read_static_shape(const Tensor& x) {
  return PyList_AsTuple(checked(from_shape(x.shape())).ptr());
}
PyObject* read_identity(const Tensor& x) {
  return PyLong_FromSize_t(reinterpret_cast<uintptr_t>(x.identity()));
}
PyObject* read_storage_identity(const Tensor& x) {
  return PyLong_FromSize_t(reinterpret_cast<uintptr_t>(x.storage().identity()));
}

PyObject* get_shape(PyObject* self, void*) {
  return guarded([&] {
    return tracing() ? ask_tracer("shape", {self}).release().ptr()
                     : from_shape(tensor_of(self).shape());
  });
}

PyObject* get_stop_gradient(PyObject* self, void*) {
  return guarded([&] {
    return tracing() ? ask_tracer("get_stop_gradient", {self}).release().ptr()
                     : PyBool_FromLong(!autograd::requires_grad(tensor_of(self)));
  });
}

int set_stop_gradient(PyObject* self, PyObject* flag, void*) {
  return guarded(-1, [&] {
    OARLOCK_CHECK(flag, TypeError, "stop_gradient cannot be deleted");
    if (tracing()) {
      ask_tracer("set_stop_gradient", {self, flag});
    } else {
      OARLOCK_CHECK(PyBool_Check(flag), TypeError, "stop_gradient must be a bool, got ",
                    Py_TYPE(flag)->tp_name);
      autograd::set_requires_grad(tensor_of(self), flag == Py_False);
    }
    return 0;
  });
}

PyObject* get_grad(PyObject* self, void*) {
  return guarded([&] {
    announce_read(self, "grad");
    return wrap(autograd::grad(tensor_of(self)));
  });
}

int set_grad(PyObject* self, PyObject* grad, void*) {
  return guarded(-1, [&] {
    announce_read(self, "set_grad");
    const bool clears = !grad || grad == Py_None;
    OARLOCK_CHECK(clears || is_tensor(grad), TypeError, "grad must be a Tensor or None, got ",
                  Py_TYPE(grad)->tp_name);
    autograd::set_grad(tensor_of(self), clears ? Tensor() : tensor_of(grad));
    return 0;
  });
}

PyObject* detach(PyObject* self, PyObject*) {
  return guarded([&] {
    return tracing() ? ask_tracer("detach", {self}).release().ptr()
                     : wrap(autograd::detach(tensor_of(self)));
  });
}

// A dict or a set finds a tensor by its identity, which a traced condition may decide.
Py_hash_t hash(PyObject* self) {
  return guarded(Py_hash_t{-1}, [&] {
    announce_read(self, "hash");
    return PyBaseObject_Type.tp_hash(self);
  });
}

PyObject* item(PyObject* self, PyObject*) {
  return guarded([&] {
    py::object traced = announce_read(self, "item");
    return traced.is_none() ? from_scalar(item_of(tensor_of(self))) : traced.release().ptr();
  });
}

Scalar read_number(PyObject* self, const char* what) {
  announce_read(self, what);
  const Tensor tensor = tensor_of(self);
  OARLOCK_CHECK(tensor.numel() == 1, ValueError, what, "() needs a tensor of one element, got ",
                tensor);
  return item_of(tensor);
}

int as_bool(PyObject* self) {
  return guarded(-1, [&] { return int{read_number(self, "bool").to<bool>()}; });
}

PyObject* as_int(PyObject* self) {
  return guarded([&] {
    const Scalar number = read_number(self, "int");
    return number.is_floating() ? PyLong_FromDouble(number.to<double>())
                                : PyLong_FromLongLong(number.to<int64_t>());
  });
}

PyObject* as_float(PyObject* self) {
  return guarded([&] { return PyFloat_FromDouble(read_number(self, "float").to<double>()); });
}

PyObject* as_index(PyObject* self) {
  return guarded([&] {
    const Tensor& tensor = tensor_of(self);
    OARLOCK_CHECK(!is_floating(tensor.dtype()) && dims_agree(tensor.numel(), 1), TypeError,
                  "an index must be an integer tensor of one element, got ", tensor);
    return PyLong_FromLongLong(read_number(self, "index").to<int64_t>());
  });
}

PyGetSetDef properties[] = {
    {"shape", &get_shape, nullptr, "The size along each axis, as a list.", nullptr},
    {"ndim", &get<read_ndim>, nullptr, "The number of axes.", nullptr},
    {"dtype", &get<read_dtype>, nullptr, "The type of the elements.", nullptr},
    {"place", &get<read_place>, nullptr, "The device that holds the elements.", nullptr},
    {"strides", &get<read_strides>, nullptr, "The step along each axis, in elements.", nullptr},
    {"stop_gradient", &get_stop_gradient, &set_stop_gradient,
     "Whether gradients stop here. If false, ops on this tensor are recorded.", nullptr},
    {"grad", &get_grad, &set_grad, "The gradient accumulated so far, or None.", nullptr},
    {"is_leaf", &get<read_is_leaf>, nullptr, "Whether no recorded op produced it.", nullptr},
    {"_identity", &get<read_identity>, nullptr, nullptr, nullptr},
    {"_storage_identity", &get<read_storage_identity>, nullptr, nullptr, nullptr},
    {"_offset", &get<read_offset>, nullptr, nullptr, nullptr},
    {"_address", &get<read_address>, nullptr, nullptr, nullptr},
    {"_producer", &get<read_producer>, nullptr, nullptr, nullptr},
    {"_version", &get<read_version>, nullptr, nullptr, nullptr},
    {"_is_placeholder", &get<read_is_placeholder>, nullptr, nullptr, nullptr},
    {"_is_contiguous", &get<read_is_contiguous>, nullptr, nullptr, nullptr},
    {"_layout", &get<read_layout>, nullptr, nullptr, nullptr},
    {"_static_shape", &get<read_static_shape>, nullptr, nullptr, nullptr},
    {},
};

PyMethodDef methods[] = {
    {"detach", &detach, METH_NOARGS,
     "detach($self, /)\n--\n\nA tensor on the same memory, through which no gradient flows."},
    {"item", &item, METH_NOARGS, "item($self, /)\n--\n\nThe only element, as a Python number."},
    {},
};

}  // namespace

PyObject* wrap(Tensor tensor) {
  if (!tensor.defined()) Py_RETURN_NONE;
  PyObject* object = python_types.tensor->tp_alloc(python_types.tensor, 0);
  if (!object) throw py::error_already_set();
  slot_of(object) = std::move(tensor);
  return object;
}

void add_tensor_base(py::module_& module) {
  std::vector<PyType_Slot> slots = tensor_operator_slots();
  slots.insert(slots.end(), {slot(Py_tp_new, &PyType_GenericNew),
                             slot(Py_tp_init, &initialise),
                             slot(Py_tp_dealloc, &deallocate),
                             slot(Py_tp_traverse, &traverse),
                             slot(Py_tp_hash, &hash),
                             slot(Py_tp_getset, properties),
                             slot(Py_tp_methods, methods),
                             slot(Py_nb_bool, &as_bool),
                             slot(Py_nb_int, &as_int),
                             slot(Py_nb_float, &as_float),
                             slot(Py_nb_index, &as_index),
                             {}});
  PyType_Spec spec = {"oarlock._C.TensorBase", sizeof(TensorObject), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots.data()};
  const py::object type = checked(PyType_FromSpec(&spec));
  python_types.tensor = tensor_base_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  module.attr("TensorBase") = type;
}

}  // namespace oarlock::python
