#include "python/ext/arguments.h"

#include "cc/core/copy.h"
#include "cc/core/dispatch.h"
#include "python/ext/tensor_object.h"
#include "python/ext/tracer.h"

namespace oarlock::python {
namespace {

[[noreturn]] void throw_mismatch(const char* name, const char* wanted, PyObject* object) {
  OARLOCK_THROW(TypeError, "'", name, "' must be ", wanted, ", got ",
                is_tensor(object) ? to_string(tensor_of(object)) : Py_TYPE(object)->tp_name);
}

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

bool is_list_or_tuple(PyObject* object) { return PyList_Check(object) || PyTuple_Check(object); }

// A tuple, so that nothing that runs during conversion can change it.
py::tuple snapshot(PyObject* sequence) { return checked(PySequence_Tuple(sequence)); }

Scalar integer_to_scalar(PyObject* object, const char* name) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
  OARLOCK_CHECK(!overflow, OverflowError, "'", name, "' does not fit in 64 bits");
  return value;
}

int64_t to_integer(PyObject* object, const char* name) {
  if (!is_number(object) && !is_tensor(object) && !is_array(object) &&
      !py::isinstance<UnknownNumber>(object)) {
    throw_mismatch(name, "an integer", object);
  }
  const Scalar number = to_scalar(object, name);
  if (number.is_floating()) throw_mismatch(name, "an integer", object);
  const auto value = number.to<int64_t>();
  OARLOCK_CHECK(is_known(value) || !number.known(), OverflowError, "'", name,
                "' is too low: ", value);
  return value;
}

Scalar to_real(PyObject* object, const char* name) {
  if (!PyLong_CheckExact(object)) return to_scalar(object, name);
  const double value = PyLong_AsDouble(object);
  if (value == -1 && PyErr_Occurred()) throw py::error_already_set();
  return value;
}

Scalar to_flag(PyObject* object, const char* name) {
  const Scalar flag = to_scalar(object, name);
  if (flag.is_floating()) throw_mismatch(name, "a bool", object);
  return flag;
}

const Tensor& to_tensor(PyObject* object, const char* name) {
  if (!is_tensor(object)) throw_mismatch(name, "a Tensor", object);
  return tensor_of(object);
}

std::string to_text(PyObject* object, const char* name) {
  if (!PyUnicode_Check(object)) throw_mismatch(name, "a str", object);
  return py::handle(object).cast<std::string>();
}

template <class Convert>
auto to_list(PyObject* object, const char* name, const char* wanted, Convert convert) {
  if (!is_list_or_tuple(object)) throw_mismatch(name, wanted, object);
  std::vector<std::decay_t<decltype(convert(object, name))>> items;
  const py::tuple entries = snapshot(object);
  items.reserve(entries.size());
  for (py::handle entry : entries) items.push_back(convert(entry.ptr(), name));
  return items;
}

IntArray tensor_to_int_array(PyObject* object, const char* name) {
  const Tensor tensor = tensor_of(object);
  if (is_floating(tensor.dtype()) || tensor.rank() > 1 || !is_known(tensor.numel())) {
    throw_mismatch(name, "a list of integers", object);
  }
  if (ShapeOnlyGuard::active()) return IntArray(tensor.numel(), kUnknownDim);
  const Tensor host = contiguous(oarlock::to_device(tensor, Device::cpu()), DType::INT64);
  const IntArray entries(host.data<int64_t>(), host.data<int64_t>() + host.numel());
  OARLOCK_CHECK(is_known(entries), OverflowError, "'", name, "' holds ", kUnknownDim);
  return entries;
}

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

Scalar to_scalar(PyObject* object, const char* name) {
  if (PyBool_Check(object)) return object == Py_True;
  if (PyLong_Check(object)) return integer_to_scalar(object, name);
  if (PyFloat_Check(object)) return PyFloat_AS_DOUBLE(object);
  if (is_tensor(object)) {
    const Tensor tensor = tensor_of(object);
    if (!dims_agree(tensor.numel(), 1)) throw_mismatch(name, "one number", object);
    return ShapeOnlyGuard::active() ? Scalar::unknown(tensor.dtype()) : item_of(tensor);
  }
  const py::handle handle(object);
  if (is_number(object) || (is_array(object) && handle.attr("size").cast<int64_t>() == 1)) {
    const py::object item = handle.attr("item")();
    if (PyLong_Check(item.ptr()) || PyFloat_Check(item.ptr())) return to_scalar(item.ptr(), name);
  }
  if (py::isinstance<UnknownNumber>(handle)) {
    return Scalar::unknown(handle.cast<UnknownNumber&>().dtype);
  }
  throw_mismatch(name, "a number", object);
}

IntArray to_int_array(PyObject* object, const char* name) {
  if (is_tensor(object)) return tensor_to_int_array(object, name);
  if (is_array(object)) return to_int_array(py::handle(object).attr("tolist")().ptr(), name);
  if (!is_list_or_tuple(object) && !PyRange_Check(object)) return {to_integer(object, name)};
  IntArray entries;
  for (py::handle entry : snapshot(object)) entries.push_back(to_integer(entry.ptr(), name));
  return entries;
}

DType to_dtype(PyObject* object, const char* name) {
  for (DType dtype : kDTypes) {
    if (object == python_types.dtypes[static_cast<size_t>(dtype)]) return dtype;
  }
  if (PyUnicode_Check(object)) return parse_dtype(to_text(object, name));
  try {
    return parse_dtype(
        py::handle(python_types.as_dtype)(py::handle(object)).attr("name").cast<std::string>());
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    throw TypeError(py::str(error.value()));  // Ours, so that it gains the op's name.
  }
}

Device to_device(PyObject* object, const char* name) {
  if (!PyUnicode_Check(object) && !is_instance(object, python_types.place)) {
    throw_mismatch(name, "a device such as 'cpu'", object);
  }
  return Device::parse(py::str(py::handle(object)).cast<std::string>());
}

Value to_value(PyObject* object, const ArgumentInfo& argument) {
  const char* name = argument.name;
  if (!object || object == Py_None) {
    if (argument.default_value) return argument.default_value();
    if (argument.optional) return Value();
    OARLOCK_CHECK(object, TypeError, "the argument '", name, "' is missing");
  }
  switch (argument.type) {
    case ArgumentType::TENSOR:
      return to_tensor(object, name);
    case ArgumentType::TENSOR_LIST:
      return to_list(object, name, "a list of Tensors", to_tensor);
    case ArgumentType::BOOL:
      return to_flag(object, name);
    case ArgumentType::INT: {
      const int64_t value = to_integer(object, name);
      return is_known(value) ? Scalar(value) : Scalar::unknown(DType::INT64);
    }
    case ArgumentType::FLOAT:
      return to_real(object, name);
    case ArgumentType::SCALAR:
      return to_scalar(object, name);
    case ArgumentType::INT_LIST:
      return to_int_array(object, name);
    case ArgumentType::SCALAR_LIST:
      return to_list(object, name, "a list of numbers", to_scalar);
    case ArgumentType::STRING:
      return to_text(object, name);
    case ArgumentType::STRING_LIST:
      return to_list(object, name, "a list of str", to_text);
    case ArgumentType::DTYPE:
      return to_dtype(object, name);
    case ArgumentType::PLACE:
      return to_device(object, name);
  }
  OARLOCK_THROW(Error, "'", name, "' has a type that this version of oarlock does not know");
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
