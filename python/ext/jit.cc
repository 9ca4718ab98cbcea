// Decides whether a traced program fits a call, without running any Python.
//
// A program's assumptions are a list of steps, built by _tracing/outside/checks.py. Each step
// loads one value, from a constant or from an earlier step's value, and tests it. The objects that
// steps name stay in an ordinary tuple, so that the garbage collector sees them.
#include <pybind11/native_enum.h>

#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "cc/autograd/variable.h"
#include "cc/core/small_vector.h"
#include "python/ext/casters.h"
#include "python/ext/interpreter.h"
#include "python/ext/precision.h"
#include "python/ext/tensor_object.h"

namespace oarlock::python {
namespace {

namespace py = pybind11;

enum class Load : int32_t {
  kArgs,
  kKwargs,
  kModes,
  kConstant,
  kItem,
  kIndex,
  kCell,
  kAttribute,
  kClassEntry,
  kCall
};
enum class Test : int32_t { kAny, kEqual, kLength, kKeys, kTensor, kAlias };

struct Step {
  Load load;
  int32_t source;
  int32_t index;  // For kIndex.
  Test test;
  int32_t number;  // The length for kLength, and the other step for kAlias.
};
enum StepObject { kKey, kType, kExpected, kObjectsPerStep };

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
  const auto found = py::reinterpret_steal<py::object>(PySequence_Tuple(container));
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
  Checker(PyObject* args, PyObject* kwargs, size_t steps)
      : args_(args), kwargs_(kwargs), met_(std::bit_ceil(steps + 1)) {
    values_.reserve(steps);
  }
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  ~Checker() {
    for (PyObject* value : values_) Py_DECREF(value);
  }

  bool passes(const Step& step, PyObject* const* objects) {
    PyObject* value = load(step, objects[kKey]);
    if (!value) {
      if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_AttributeError)) {
        throw py::error_already_set();
      }
      PyErr_Clear();
      value = Py_NewRef(Py_NotImplemented);  // It stands for a value that is absent.
    }
    values_.push_back(value);
    if (objects[kType] != Py_None) {
      if (reinterpret_cast<PyObject*>(Py_TYPE(value)) != objects[kType]) return false;
      if (!PyTuple_Check(value) && !PyMethod_Check(value) && !is_first_sight(value)) return false;
    }
    return test(step, value, objects[kExpected]);
  }

  PyObject* value_at(size_t step) const {
    OARLOCK_CHECK(step < values_.size(), IndexError, "a step may only use those before it");
    return values_[step];
  }

 private:
  // A new reference, or null.
  PyObject* load(const Step& step, PyObject* key) const {
    switch (step.load) {
      case Load::kArgs:
        return Py_NewRef(args_);
      case Load::kKwargs:
        return Py_NewRef(kwargs_);
      case Load::kModes:
        return PyLong_FromLongLong(precision_code() << 26 | code_of(default_device()) << 1 |
                                   autograd::grad_enabled());
      case Load::kConstant:
        return Py_NewRef(key);
      default:
        return load_from(value_at(step.source), step, key);
    }
  }

  static PyObject* load_from(PyObject* from, const Step& step, PyObject* key) {
    switch (step.load) {
      case Load::kItem:
        return Py_XNewRef(PyDict_Check(from) ? PyDict_GetItemWithError(from, key) : nullptr);
      case Load::kIndex: {
        const Py_ssize_t length = length_of(from);
        const Py_ssize_t index = step.index < 0 ? step.index + length : step.index;
        if (index < 0 || index >= length) return nullptr;
        return Py_NewRef(PySequence_Fast_GET_ITEM(from, index));
      }
      case Load::kCell:
        return Py_XNewRef(PyCell_Check(from) ? PyCell_GET(from) : nullptr);
      case Load::kAttribute:
        return PyObject_GenericGetAttr(from, key);
      case Load::kClassEntry:
        if (!PyType_Check(from) || !PyUnicode_Check(key)) return nullptr;
        return Py_XNewRef(_PyType_Lookup(reinterpret_cast<PyTypeObject*>(from), key));
      case Load::kCall:
        return PyObject_CallOneArg(key, from);
      default:
        throw py::value_error("unknown kind of load");
    }
  }

  static Py_ssize_t length_of(PyObject* object) {
    return PyList_Check(object) || PyTuple_Check(object) ? Py_SIZE(object) : -1;
  }

  bool test(const Step& step, PyObject* value, PyObject* expected) const {
    switch (step.test) {
      case Test::kAny:
        return true;
      case Test::kEqual:
        return value == expected || equal(value, expected);
      case Test::kLength:
        return length_of(value) == step.number;
      case Test::kKeys:
        return has_keys(value, expected);
      case Test::kTensor:
        return fits_pattern(value, expected);
      case Test::kAlias:
        return value == value_at(step.number);
    }
    throw py::value_error("unknown kind of test");
  }

  // Objects that the trace saw apart must still be apart. The table always has a free slot.
  bool is_first_sight(PyObject* object) {
    const size_t mask = met_.size() - 1;
    size_t slot = (reinterpret_cast<uintptr_t>(object) * 0x9e3779b97f4a7c15 >> 32) & mask;
    while (met_[slot] && met_[slot] != object) slot = (slot + 1) & mask;
    return !std::exchange(met_[slot], object);
  }

  PyObject* args_;
  PyObject* kwargs_;
  SmallVector<PyObject*, 128> values_;  // Owned.
  SmallVector<PyObject*, 128> met_;
};

// The steps as bytes, the objects that they name, and the steps whose values are wanted.
py::tuple pack(const py::list& steps, const py::tuple& wanted) {
  std::vector<Step> packed;
  py::tuple objects(steps.size() * kObjectsPerStep);
  const py::str load{"load"}, source{"source"}, key{"key"}, test{"test"}, expected{"expected"};
  const py::str cls{"cls"};
  for (const py::handle given : steps) {
    const size_t first = packed.size() * kObjectsPerStep;
    objects[first + kKey] = given.attr(key);
    objects[first + kType] = given.attr(cls);
    objects[first + kExpected] = given.attr(expected);
    const auto number = [&](const py::str& field) { return given.attr(field).cast<int32_t>(); };
    Step step{Load{number(load)}, number(source), 0, Test{number(test)}, 0};
    if (step.load == Load::kIndex) step.index = number(key);
    if (step.test == Test::kLength || step.test == Test::kAlias) step.number = number(expected);
    packed.push_back(step);
  }
  const py::bytes bytes(reinterpret_cast<const char*>(packed.data()), packed.size() * sizeof(Step));
  return py::make_tuple(bytes, objects, wanted);
}

PyObject* run_checks(PyObject*, PyObject* const* given, Py_ssize_t count) {
  return guarded([&]() -> PyObject* {
    OARLOCK_CHECK(count == 3 && PyTuple_Check(given[0]) && PyTuple_GET_SIZE(given[0]) == 3,
                  TypeError, "run_checks takes (steps, objects, wanted), args and kwargs");
    PyObject* steps = PyTuple_GET_ITEM(given[0], 0);
    PyObject* objects = PyTuple_GET_ITEM(given[0], 1);
    PyObject* wanted = PyTuple_GET_ITEM(given[0], 2);
    OARLOCK_CHECK(PyBytes_Check(steps) && PyTuple_Check(objects) && PyTuple_Check(wanted),
                  TypeError, "run_checks needs bytes and two tuples");
    const size_t size = PyBytes_GET_SIZE(steps) / sizeof(Step);
    OARLOCK_CHECK(std::cmp_equal(PyTuple_GET_SIZE(objects), size * kObjectsPerStep), ValueError,
                  "run_checks needs a key, a type and an expected value for each step");

    Checker checker(given[1], given[2], size);
    for (size_t i = 0; i < size; ++i) {
      Step step;
      std::memcpy(&step, PyBytes_AS_STRING(steps) + i * sizeof step, sizeof step);
      if (!checker.passes(step, &PyTuple_GET_ITEM(objects, i * kObjectsPerStep))) {
        return PyLong_FromSize_t(i);
      }
    }
    py::tuple values(PyTuple_GET_SIZE(wanted));
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(wanted); ++i) {
      const size_t step = PyLong_AsSize_t(PyTuple_GET_ITEM(wanted, i));
      if (step == SIZE_MAX && PyErr_Occurred()) return nullptr;
      PyTuple_SET_ITEM(values.ptr(), i, Py_NewRef(checker.value_at(step)));
    }
    return values.release().ptr();
  });
}

// Not through pybind11, whose dispatch would cost as much as a small model's checks.
PyMethodDef functions[] = {
    {"run_checks", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&run_checks)),
     METH_FASTCALL,
     "run_checks(checks, args, kwargs, /)\n--\n\n"
     "The values of the wanted steps, or the number of the first step that fails."},
    {},
};

}  // namespace

void bind_jit(py::module_& m) {
  if (PyModule_AddFunctions(m.ptr(), functions) < 0) throw py::error_already_set();
  py::native_enum<Load>(m, "Load", "enum.IntEnum")
      .value("ARGS", Load::kArgs)
      .value("KWARGS", Load::kKwargs)
      .value("MODES", Load::kModes)
      .value("CONSTANT", Load::kConstant)
      .value("ITEM", Load::kItem)
      .value("INDEX", Load::kIndex)
      .value("CELL", Load::kCell)
      .value("ATTRIBUTE", Load::kAttribute)
      .value("CLASS_ENTRY", Load::kClassEntry)
      .value("CALL", Load::kCall)
      .finalize();
  py::native_enum<Test>(m, "Test", "enum.IntEnum")
      .value("ANY", Test::kAny)
      .value("EQUAL", Test::kEqual)
      .value("LENGTH", Test::kLength)
      .value("KEYS", Test::kKeys)
      .value("TENSOR", Test::kTensor)
      .value("ALIAS", Test::kAlias)
      .finalize();
  m.def("pack", &pack, py::arg("steps"), py::arg("wanted"), py::pos_only(),
        "The steps of checks.py in the form that run_checks takes.");
  m.def("tensor_pattern", &tensor_pattern, py::arg("tensor"), py::pos_only(),
        "What a step expects of a tensor: its dtype, layout, device and known dimensions.");
}

}  // namespace oarlock::python
