#include "python/ext/parameters.h"

#include <span>
#include <utility>

#include "python/ext/arguments.h"
#include "python/ext/tensor_object.h"

namespace oarlock::python {
namespace {

int position_of(PyObject* target) {
  return PyLong_Check(target) ? static_cast<int>(PyLong_AsLong(target)) : -1;
}

int checked_position(const OpInfo& op, PyObject* target) {
  const bool is_argument = target != Py_None && !PyUnicode_Check(target);
  const int position = is_argument ? py::handle(target).cast<int>() : -1;
  OARLOCK_CHECK(!is_argument || (position >= 0 && position < std::ssize(op.arguments)), ValueError,
                "the binding of '", op.name,
                "' was generated from another definition than its library");
  return position;
}

// These two give false if it was given already.
bool set_option(BoundCall& bound, PyObject* name, PyObject* value) {
  if (value == Py_None) return true;
  if (!bound.options) bound.options = py::dict();
  if (bound.options.contains(py::handle(name))) return false;
  bound.options[name] = py::handle(value);
  return true;
}

bool set_target(BoundCall& bound, PyObject* target, PyObject* value) {
  if (PyUnicode_Check(target)) return set_option(bound, target, value);
  return target == Py_None || !std::exchange(bound.arguments[position_of(target)], value);
}

bool is_list(PyObject* object) {
  return PyList_Check(object) || PyTuple_Check(object) || PyRange_Check(object);
}

py::object as_tuple(std::span<PyObject* const> items) {
  py::tuple tuple(items.size());
  for (size_t i = 0; i < items.size(); ++i) PyTuple_SET_ITEM(tuple.ptr(), i, Py_NewRef(items[i]));
  return tuple;
}

py::object flattened(std::span<PyObject* const> items) {
  py::list all;
  for (const py::handle item : items) {
    if (is_list(item.ptr())) {
      all.attr("extend")(item);
    } else {
      all.append(item);
    }
  }
  return all;
}

bool kind_fits(const ArgumentInfo& argument, PyObject* object) {
  if (object == Py_None && argument.type == ArgumentType::INT_LIST && argument.default_value) {
    return std::get<IntArray>(argument.default_value()).empty();  // None says "no list".
  }
  if (!object || object == Py_None) return argument.default_value || argument.optional;
  switch (argument.type) {
    case ArgumentType::TENSOR:
      return is_tensor(object) || argument.promoted || !(is_number(object) || is_list(object));
    case ArgumentType::INT:
      if (PyBool_Check(object)) return false;
      [[fallthrough]];
    case ArgumentType::BOOL:
    case ArgumentType::FLOAT:
    case ArgumentType::SCALAR:
      if (is_tensor(object)) return tensor_of(object).numel() == 1;
      return !is_list(object) && !is_dtype_or_text(object);
    case ArgumentType::INT_LIST:
    case ArgumentType::SCALAR_LIST:
      return !is_dtype_or_text(object);
    case ArgumentType::STRING:
      return PyUnicode_Check(object);
    default:
      return true;
  }
}

}  // namespace

Parameters::Parameters(const OpInfo& op, PyObject* positional, PyObject* spread, PyObject* keywords)
    : positional_(Py_NewRef(positional)),
      keywords_(Py_NewRef(keywords)),
      spread_(position_of(spread)) {
  for (const py::handle target : py::handle(positional)) {
    positions_.push_back(checked_position(op, target.ptr()));
  }
  for (const auto entry : py::reinterpret_borrow<py::dict>(keywords)) {
    checked_position(op, entry.second.ptr());
  }
  OARLOCK_CHECK(spread_ < 0 || (spread_ < std::ssize(positions_) && positions_[spread_] >= 0),
                ValueError, "the parameter to spread is no argument of '", op.name, "'");
  gathers_tensors_ =
      spread_ >= 0 && op.arguments[positions_[spread_]].type == ArgumentType::TENSOR_LIST;
}

bool Parameters::is_spread(const Call& call) const {
  if (gathers_tensors_) return call.positional >= static_cast<size_t>(spread_);
  const size_t next = spread_ + 1;
  if (spread_ < 0 || call.positional <= next) return false;
  return next == positions_.size() ||
         (PyIndex_Check(call.given[next]) && !is_list(call.given[spread_]));
}

bool Parameters::bind(const Call& call, BoundCall& bound, OnMismatch on_mismatch) const {
  const bool is_quiet = on_mismatch == OnMismatch::RETURN_FALSE;
  size_t plain = call.positional;
  if (is_spread(call)) {
    plain = spread_;
    const std::span items(call.given + plain, call.given + call.positional);
    bound.spread = gathers_tensors_ ? flattened(items) : as_tuple(items);
    bound.arguments[positions_[spread_]] = bound.spread.ptr();
  }
  if (plain > positions_.size()) {
    OARLOCK_CHECK(is_quiet, TypeError, "expected at most ", positions_.size(),
                  " positional arguments, got ", call.positional);
    return false;
  }
  for (size_t i = 0; i < plain; ++i) {
    PyObject* value = call.given[i];
    if (positions_[i] >= 0) [[likely]] {
      bound.arguments[positions_[i]] = value;
    } else if (PyObject* option = PyTuple_GET_ITEM(positional_, i); option != Py_None) {
      set_option(bound, option, value);
    } else if (value != Py_None && !PyUnicode_Check(value)) {
      // It was meant for an argument that is not there.
      OARLOCK_CHECK(is_quiet, TypeError, "'name' must be a str or None, got ",
                    Py_TYPE(value)->tp_name);
      return false;
    }
  }
  for (Py_ssize_t i = 0; call.keywords && i < PyTuple_GET_SIZE(call.keywords); ++i) {
    const py::handle keyword = PyTuple_GET_ITEM(call.keywords, i);
    PyObject* target = PyDict_GetItem(keywords_, keyword.ptr());
    if (target && set_target(bound, target, call.given[call.positional + i])) continue;
    if (is_quiet) return false;
    OARLOCK_CHECK(target, TypeError, "there is no argument '", keyword.cast<std::string>(),
                  "'; the arguments are ", py::repr(py::tuple(keywords())).cast<std::string>());
    OARLOCK_THROW(TypeError, "the argument '", keyword.cast<std::string>(), "' was given twice");
  }
  return true;
}

bool kinds_fit(const OpInfo& op, const BoundArguments& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!kind_fits(op.arguments[i], arguments[i])) return false;
  }
  return true;
}

}  // namespace oarlock::python
