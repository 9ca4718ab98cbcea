#include "python/ext/arguments.h"

#include "cc/graph/arguments.h"
#include "python/ext/tensor_object.h"
#include "python/ext/tracer.h"

namespace oarlock::python {
namespace {

bool is_instance(PyObject* object, PyObject* type) {
  return type && PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(type));
}

// By name, so that NumPy need not be imported.
bool is_of_class(PyObject* object, std::string_view name) {
  for (py::handle base : py::reinterpret_borrow<py::tuple>(Py_TYPE(object)->tp_mro)) {
    if (reinterpret_cast<PyTypeObject*>(base.ptr())->tp_name == name) return true;
  }
  return false;
}

// A Python object, as cc/graph/arguments.h asks about it.
struct Given {
  PyObject* object;

  bool is_none() const { return object == Py_None; }
  const Tensor* tensor() const { return is_tensor(object) ? &tensor_of(object) : nullptr; }

  std::optional<Scalar> number(const char* name, bool as_real) const {
    if (PyBool_Check(object)) return object == Py_True;
    if (PyLong_Check(object)) return as_real && PyLong_CheckExact(object) ? real() : integer(name);
    if (PyFloat_Check(object)) return PyFloat_AS_DOUBLE(object);
    const py::handle handle(object);
    if (is_number(object) || (is_array(object) && handle.attr("size").cast<int64_t>() == 1)) {
      const py::object item = handle.attr("item")();
      if (PyLong_Check(item.ptr()) || PyFloat_Check(item.ptr())) {
        return Given{item.ptr()}.number(name, false);
      }
    }
    if (!py::isinstance<UnknownNumber>(handle)) return std::nullopt;
    return Scalar::unknown(handle.cast<UnknownNumber&>().dtype);
  }

  template <class Visit>
  bool for_each_item(const Visit& visit) const {
    py::object items = py::reinterpret_borrow<py::object>(object);
    if (!PyList_Check(object) && !PyTuple_Check(object) && !PyRange_Check(object)) {
      if (PyLong_Check(object) || !is_array(object)) return false;
      items = items.attr("tolist")();
      if (!PyList_Check(items.ptr())) return false;
    }
    // A tuple, so that nothing that runs during conversion can change it.
    const py::tuple snapshot = checked(PySequence_Tuple(items.ptr()));
    for (const py::handle item : snapshot) visit(Given{item.ptr()});
    return true;
  }

  std::optional<std::string> text() const {
    if (!PyUnicode_Check(object)) return std::nullopt;
    return py::handle(object).cast<std::string>();
  }

  std::optional<DType> dtype() const try {
    for (const DType dtype : kDTypes) {
      if (object == python_types.dtypes[static_cast<size_t>(dtype)]) return dtype;
    }
    return parse_dtype(
        py::handle(python_types.as_dtype)(py::handle(object)).attr("name").cast<std::string>());
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    throw TypeError(py::str(error.value()));  // Ours, so that it gains the op's name.
  }

  std::optional<Device> device() const {
    if (!is_instance(object, python_types.place)) return std::nullopt;
    return Device::parse(py::str(py::handle(object)).cast<std::string>());
  }

  std::string type_name() const {
    return is_tensor(object) ? to_string(tensor_of(object)) : Py_TYPE(object)->tp_name;
  }

 private:
  Scalar integer(const char* name) const {
    int overflow = 0;
    const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    OARLOCK_CHECK(!overflow, OverflowError, "'", name, "' does not fit in 64 bits");
    return value;
  }

  Scalar real() const {
    const double value = PyLong_AsDouble(object);
    if (value == -1 && PyErr_Occurred()) throw py::error_already_set();
    return value;
  }
};

template <class Items, class Convert>
PyObject* from_list(const Items& items, Convert convert) {
  py::object list = checked(PyList_New(static_cast<Py_ssize_t>(items.size())));
  for (size_t i = 0; i < items.size(); ++i) PyList_SET_ITEM(list.ptr(), i, convert(items[i]));
  return list.release().ptr();
}

PyObject* from_text(const std::string& text) { return py::str(text).release().ptr(); }

struct ValueToPython {
  PyObject* operator()(std::monostate) const { Py_RETURN_NONE; }
  PyObject* operator()(const Tensor& tensor) const { return wrap(tensor); }
  PyObject* operator()(const Scalar& scalar) const { return from_scalar(scalar); }
  PyObject* operator()(const IntArray& entries) const { return from_shape(entries); }
  PyObject* operator()(const std::string& text) const { return from_text(text); }
  PyObject* operator()(DType dtype) const { return from_dtype(dtype); }
  PyObject* operator()(Device device) const { return from_device(device); }
  template <class T>
  PyObject* operator()(const std::vector<T>& items) const {
    return from_list(items, *this);
  }
};

}  // namespace

bool is_number(PyObject* object) {
  return PyLong_Check(object) || PyFloat_Check(object) || is_of_class(object, "numpy.generic");
}

bool is_array(PyObject* object) { return is_of_class(object, "numpy.ndarray"); }

bool is_dtype_or_text(PyObject* object) {
  if (PyLong_Check(object) || PyFloat_Check(object) || PyList_Check(object) ||
      PyTuple_Check(object)) {
    return false;
  }
  return PyUnicode_Check(object) || PyType_Check(object) ||
         Py_TYPE(object) == Py_TYPE(python_types.dtypes[static_cast<size_t>(DType::BOOL)]) ||
         is_of_class(object, "numpy.dtype");
}

Scalar to_scalar(PyObject* object, const char* name, bool as_real) {
  return arguments::to_number(Given{object}, name, "a number", as_real);
}

IntArray to_int_array(PyObject* object, const char* name) {
  return arguments::to_integers(Given{object}, name);
}

DType to_dtype(PyObject* object, const char* name) {
  return arguments::to_dtype(Given{object}, name);
}

Device to_device(PyObject* object, const char* name) {
  return arguments::to_device(Given{object}, name);
}

Value to_value(PyObject* object, const ArgumentInfo& argument) {
  OARLOCK_CHECK(object || argument.default_value || argument.optional, TypeError, "the argument '",
                argument.name, "' is missing");
  return arguments::to_value(Given{object ? object : Py_None}, argument);
}

Tensor tensor_or_none(py::handle object, const char* what) {
  if (object.is_none()) return {};
  OARLOCK_CHECK(is_tensor(object.ptr()), TypeError, what, " must be a Tensor or None, got ",
                Py_TYPE(object.ptr())->tp_name);
  return tensor_of(object.ptr());
}

std::vector<Tensor> tensors_or_none(const py::list& objects, const char* what) {
  std::vector<Tensor> tensors;
  for (const py::handle object : objects) tensors.push_back(tensor_or_none(object, what));
  return tensors;
}

PyObject* from_scalar(const Scalar& scalar) {
  if (scalar.is_bool()) return PyBool_FromLong(scalar.to<bool>());
  return checked(scalar.is_floating() ? PyFloat_FromDouble(scalar.to<double>())
                                      : PyLong_FromLongLong(scalar.to<int64_t>()))
      .release()
      .ptr();
}

PyObject* from_shape(const Shape& shape) {
  return from_list(
      shape, [](int64_t dim) { return is_known(dim) ? from_scalar(dim) : Py_NewRef(Py_None); });
}

PyObject* from_dtype(DType dtype) {
  PyObject* object = python_types.dtypes[static_cast<size_t>(dtype)];
  return Py_NewRef(object ? object : Py_None);
}

PyObject* from_device(Device device) {
  if (!device.is_specified()) Py_RETURN_NONE;
  const py::object place = py::handle(python_types.place).attr("_named")(to_string(device));
  return place.inc_ref().ptr();
}

PyObject* from_value(const Value& value) { return std::visit(ValueToPython(), value); }

}  // namespace oarlock::python
