// Decides whether a traced program fits a call, without running any Python.
//
// A program's assumptions are a tuple of steps, built by oarlock/jit/_tracing/checks.py. Each step
// loads one value, from a constant or from an earlier step's value, and tests it. The steps stay
// ordinary tuples so that the garbage collector sees what they hold.
#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "cc/autograd/variable.h"
#include "python/ext/casters.h"
#include "python/ext/tensor_object.h"

namespace oarlock::python {
namespace {

namespace py = pybind11;

// The values are those of `Load` and `Test` in checks.py.
enum class Load {
  kArgs,
  kKwargs,
  kModes,
  kConstant,
  kSame,
  kItem,
  kIndex,
  kCell,
  kAttribute,
  kClassEntry,
  kCall
};
enum class Test { kAny, kEqual, kType, kLength, kKeys, kTensor, kAlias, kDistinct };
enum StepField { kLoad, kSource, kKey, kTest, kExpected, kStepSize };

py::object borrow(PyObject* object) { return py::reinterpret_borrow<py::object>(object); }
py::object steal(PyObject* object) { return py::reinterpret_steal<py::object>(object); }

// Stricter than ==: 1, 1.0 and True all differ, as do 0.0 and -0.0, and NaN equals itself.
bool equal(PyObject* a, PyObject* b) {
  if (a == b) return true;
  if (Py_TYPE(a) != Py_TYPE(b)) return false;
  if (PyFloat_CheckExact(a)) {
    return std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(a)) ==
           std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(b));
  }
  if (PyTuple_Check(a)) {
    if (PyTuple_GET_SIZE(a) != PyTuple_GET_SIZE(b)) return false;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(a); ++i) {
      if (!equal(PyTuple_GET_ITEM(a, i), PyTuple_GET_ITEM(b, i))) return false;
    }
    return true;
  }
  const bool plain = PyLong_CheckExact(a) || PyUnicode_CheckExact(a) || PyBytes_CheckExact(a);
  return plain && PyObject_RichCompareBool(a, b, Py_EQ) == 1;
}

bool has_keys(PyObject* container, PyObject* keys) {
  if (PyDict_CheckExact(container) && PyTuple_Check(keys)) {
    if (PyDict_GET_SIZE(container) != PyTuple_GET_SIZE(keys)) return false;
    PyObject* key = nullptr;
    for (Py_ssize_t position = 0, i = 0; PyDict_Next(container, &position, &key, nullptr); ++i) {
      if (!equal(key, PyTuple_GET_ITEM(keys, i))) return false;
    }
    return true;
  }
  const py::object found = steal(PySequence_Tuple(container));
  if (!found) throw py::error_already_set();
  return equal(found.ptr(), keys);
}

int64_t code_of(Device device) {
  return static_cast<uint8_t>(device.type()) | int64_t{device.has_index()} << 8 |
         int64_t{int{device.index()}} << 9;
}

// A pattern is this word, then the dimensions, of which any may be unknown.
int64_t kind_of(const Tensor& tensor) {
  return int64_t{static_cast<uint8_t>(tensor.dtype())} |
         int64_t{static_cast<uint8_t>(tensor.layout())} << 8 | code_of(tensor.device()) << 16;
}

py::bytes tensor_pattern(const Tensor& tensor) {
  if (!tensor.defined()) throw py::type_error("tensor_pattern needs a tensor");
  std::vector<int64_t> words{kind_of(tensor)};
  for (const int64_t size : tensor.shape()) words.push_back(size);
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(int64_t)};
}

bool fits_pattern(PyObject* object, PyObject* pattern) {
  if (!is_tensor(object) || !PyBytes_Check(pattern)) return false;
  const Tensor& tensor = tensor_of(object);
  const auto bytes = static_cast<size_t>(PyBytes_GET_SIZE(pattern));
  if (!tensor.defined() || bytes != (tensor.rank() + 1) * sizeof(int64_t)) return false;
  const auto word = [&](size_t i) {
    int64_t value;
    std::memcpy(&value, PyBytes_AS_STRING(pattern) + i * sizeof value, sizeof value);
    return value;
  };
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    if (word(axis + 1) != kUnknownDim && word(axis + 1) != tensor.shape()[axis]) return false;
  }
  return word(0) == kind_of(tensor);
}

class Checker {
 public:
  Checker(PyObject* args, PyObject* kwargs, size_t steps) : args_(args), kwargs_(kwargs) {
    values_.reserve(steps);
    types_checked_.reserve(steps);
  }

  bool passes(PyObject* step) {
    if (!PyTuple_Check(step) || PyTuple_GET_SIZE(step) != kStepSize) {
      throw py::type_error("a step is (load, source, key, test, expected)");
    }
    const auto field = [&](StepField index) { return PyTuple_GET_ITEM(step, index); };
    py::object value = load(static_cast<Load>(integer(field(kLoad))), field(kSource), field(kKey));
    if (!value && PyErr_Occurred()) {
      if (!PyErr_ExceptionMatches(PyExc_AttributeError)) throw py::error_already_set();
      PyErr_Clear();
    }
    // The NotImplemented singleton stands for a value that is absent.
    values_.push_back(value ? std::move(value) : borrow(Py_NotImplemented));
    return test(static_cast<Test>(integer(field(kTest))), values_.back().ptr(), field(kExpected));
  }

  const py::object& value_at(PyObject* step) const { return values_.at(integer(step)); }

 private:
  static int integer(PyObject* object) {
    const long value = PyLong_AsLong(object);
    if (value == -1 && PyErr_Occurred()) throw py::error_already_set();
    return static_cast<int>(value);
  }

  py::object load(Load kind, PyObject* source, PyObject* key) const {
    if (kind == Load::kArgs) return borrow(args_);
    if (kind == Load::kKwargs) return borrow(kwargs_);
    if (kind == Load::kModes)
      return py::int_(code_of(default_device()) << 1 | autograd::grad_enabled());
    if (kind == Load::kConstant) return borrow(key);
    PyObject* from = value_at(source).ptr();
    switch (kind) {
      case Load::kSame:
        return borrow(from);
      case Load::kItem:
        return borrow(PyDict_Check(from) ? PyDict_GetItemWithError(from, key) : nullptr);
      case Load::kIndex: {
        const int index = integer(key);
        const bool held = (PyList_Check(from) || PyTuple_Check(from)) && index >= 0 &&
                          index < PySequence_Fast_GET_SIZE(from);
        return borrow(held ? PySequence_Fast_GET_ITEM(from, index) : nullptr);
      }
      case Load::kCell:
        return borrow(PyCell_Check(from) ? PyCell_GET(from) : nullptr);
      case Load::kAttribute:
        return steal(PyObject_GenericGetAttr(from, key));
      case Load::kClassEntry:
        if (!PyType_Check(from) || !PyUnicode_Check(key)) return {};
        return borrow(_PyType_Lookup(reinterpret_cast<PyTypeObject*>(from), key));
      case Load::kCall:
        return steal(PyObject_CallOneArg(key, from));
      default:
        throw py::value_error("unknown kind of load");
    }
  }

  bool test(Test kind, PyObject* value, PyObject* expected) {
    switch (kind) {
      case Test::kAny:
        return true;
      case Test::kEqual:
        return equal(value, expected);
      case Test::kType:
        types_checked_.push_back(value);
        return reinterpret_cast<PyObject*>(Py_TYPE(value)) == expected;
      case Test::kLength:
        return (PyList_Check(value) || PyTuple_Check(value)) &&
               PySequence_Fast_GET_SIZE(value) == integer(expected);
      case Test::kKeys:
        return has_keys(value, expected);
      case Test::kTensor:
        return fits_pattern(value, expected);
      case Test::kAlias:
        return value == value_at(expected).ptr();
      case Test::kDistinct:
        return all_distinct();
    }
    throw py::value_error("unknown kind of test");
  }

  // Objects that the trace saw apart must still be apart. Tuples and methods have no identity
  // that matters.
  bool all_distinct() {
    std::erase_if(types_checked_,
                  [](PyObject* o) { return PyTuple_Check(o) || PyMethod_Check(o); });
    std::sort(types_checked_.begin(), types_checked_.end());
    return std::adjacent_find(types_checked_.begin(), types_checked_.end()) == types_checked_.end();
  }

  PyObject* args_;
  PyObject* kwargs_;
  std::vector<py::object> values_;
  std::vector<PyObject*> types_checked_;  // Owned by values_.
};

py::object run_checks(const py::tuple& steps, const py::tuple& wanted, const py::tuple& args,
                      const py::dict& kwargs) {
  const size_t count = steps.size();
  Checker checker(args.ptr(), kwargs.ptr(), count);
  for (size_t i = 0; i < count; ++i) {
    if (!checker.passes(PyTuple_GET_ITEM(steps.ptr(), i))) return py::int_(i);
  }
  py::tuple values(wanted.size());
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(wanted.ptr()); ++i) {
    PyTuple_SET_ITEM(values.ptr(), i,
                     checker.value_at(PyTuple_GET_ITEM(wanted.ptr(), i)).inc_ref().ptr());
  }
  return values;
}

}  // namespace

void bind_jit(py::module_& m) {
  m.def("run_checks", &run_checks, py::arg("steps"), py::arg("wanted"), py::arg("args"),
        py::arg("kwargs"), py::pos_only(),
        "The values of the wanted steps, or the number of the first step that fails.");
  m.def("tensor_pattern", &tensor_pattern, py::arg("tensor"), py::pos_only(),
        "What a step expects of a tensor: its dtype, layout, device and known dimensions.");
}

}  // namespace oarlock::python
