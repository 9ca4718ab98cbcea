#include "python/ext/graph_data.h"

#include <chrono>

#include "cc/autograd/rows/kernel.h"
#include "cc/autograd/variable.h"
#include "cc/core/dispatch.h"
#include "python/ext/arguments.h"
#include "python/ext/tensor_object.h"

namespace oarlock::python {
namespace {

using graph::Datum;

class PythonObject final : public graph::HostObject {
 public:
  PythonObject(py::handle object, py::object owner) : object(object), owner_(std::move(owner)) {}

  std::string name() const override {
    const py::object name = py::getattr(object, "__name__", py::none());
    return py::isinstance<py::str>(name) ? text_of(name) : Py_TYPE(object.ptr())->tp_name;
  }

  std::string builtin_exception() const override {
    if (!PyExceptionClass_Check(object.ptr())) return "";
    for (const py::handle base : object.attr("__mro__")) {
      const bool is_builtin = text_of(py::str(base.attr("__module__"))) == "builtins";
      if (is_builtin && PyExceptionClass_Check(base.ptr())) return text_of(base.attr("__name__"));
    }
    return "";
  }

  py::handle object;

 private:
  py::object owner_;
};

// A name may come from a file, so it never gets anything but an ordinary exception.
py::object exception_named(const py::object& name) {
  const py::object found = py::getattr(py::module_::import("builtins"), name, py::none());
  const bool usable =
      PyExceptionClass_Check(found.ptr()) && PyObject_IsSubclass(found.ptr(), PyExc_Exception) == 1;
  return usable ? found : py::reinterpret_borrow<py::object>(PyExc_RuntimeError);
}

class PythonEnvironment final : public graph::Environment {
 public:
  OpTable op_table() const override { return OpTable::RECORDING; }
  bool recording() const override { return autograd::grad_enabled(); }
  void set_recording(bool on) const override { autograd::set_grad_enabled(on); }
  bool requires_grad(const Tensor& x) const override { return autograd::requires_grad(x); }
  void set_requires_grad(const Tensor& x, bool on) const override {
    autograd::set_requires_grad(x, on);
  }
  Tensor detach(const Tensor& x) const override { return autograd::detach(x); }
  bool has_gradient_loops(const OpInfo& op) const override {
    return autograd::rows::has_gradient_loops(op);
  }
  std::shared_ptr<const graph::FusedKernel> recording_kernel(
      const graph::RowProgram& program) const override {
    return autograd::rows::recording_kernel(program);
  }

  void check_interrupt() const override {
    if (++rounds_ % 16 == 0) let_other_threads_run();
    if (PyErr_CheckSignals() < 0) throw py::error_already_set();
  }

  void receive(const std::string& name, const Tensor& value) const override {
    py::module_::import("oarlock.jit._emitting").attr("deliver")(name, checked(wrap(value)));
  }

  [[noreturn]] void raise(const Datum& type, std::span<const Datum> parts) const override {
    py::object exception_class = ResultConverter().convert(type);
    if (type.as<std::string>()) exception_class = exception_named(exception_class);
    if (!PyExceptionClass_Check(exception_class.ptr())) type.throw_not_a("an exception class");
    py::object message = py::str();
    for (const Datum& part : parts) message = message + py::str(ResultConverter().convert(part));
    const py::object exception = parts.empty() ? exception_class() : exception_class(message);
    PyErr_SetObject(exception_class.ptr(), exception.ptr());
    throw py::error_already_set();
  }

  Datum call(const Datum& function, std::span<const Datum> arguments) const override {
    ResultConverter converter;
    py::tuple objects(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) objects[i] = converter.convert(arguments[i]);
    const py::object callee = converter.convert(function);
    return to_datum(checked(PyObject_CallObject(callee.ptr(), objects.ptr())));
  }

 private:
  // A thread that waits for the GIL claims it only after 5 ms, and each release restarts that wait.
  void let_other_threads_run() const {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_release_ < std::chrono::milliseconds(8)) return;
    {
      const LongKernelScope release;
    }
    last_release_ = std::chrono::steady_clock::now();
  }

  // The GIL guards these.
  mutable unsigned rounds_ = 0;
  mutable std::chrono::steady_clock::time_point last_release_;
};

bool is_dtype(PyObject* object) {
  for (PyObject* dtype : python_types.dtypes) {
    if (object == dtype) return true;
  }
  return false;
}

Datum convert_nested(py::handle handle, int depth) {
  PyObject* object = handle.ptr();
  if (is_tensor(object)) return tensor_of(object);
  if (object == Py_None) return Datum();
  if (is_number(object)) return to_scalar(object, "a number in a converted function");
  if (PyUnicode_Check(object)) return Datum::from_value(text_of(handle));
  if (handle.is(undefined_object())) return Datum::undefined();
  if (is_dtype(object)) return Datum::from_value(to_dtype(object, "dtype"));
  if (PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(python_types.place))) {
    return Datum::from_value(to_device(object, "place"));
  }
  if ((PyList_Check(object) || PyTuple_Check(object)) && depth < Datum::kMaxListDepth) {
    std::vector<Datum> items;
    for (const py::handle item : handle) items.push_back(convert_nested(item, depth + 1));
    return Datum::list(std::move(items));
  }
  return Datum::object(
      std::make_shared<PythonObject>(handle, py::reinterpret_borrow<py::object>(handle)));
}

}  // namespace

const graph::Environment& python_environment() {
  static const PythonEnvironment environment;
  return environment;
}

py::handle undefined_object() {
  static const py::handle object =
      py::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type))().release();
  return object;
}

Datum to_datum(py::handle object) { return convert_nested(object, 0); }

Datum borrow_object(py::handle object) {
  return Datum::object(std::make_shared<PythonObject>(object, py::object()));
}

std::string text_of(py::handle text) {
  return py::bytes(checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "backslashreplace")));
}

py::object ResultConverter::convert(const Datum& datum) {
  if (const auto* tensor = datum.as<Tensor>()) return convert(*tensor);
  if (const auto* items = datum.as_list()) {
    py::list list(items->size());
    for (size_t i = 0; i < items->size(); ++i) list[i] = convert((*items)[i]);
    return list;
  }
  if (const auto* object = datum.as_object()) {
    return py::reinterpret_borrow<py::object>(static_cast<const PythonObject*>(object)->object);
  }
  if (datum.is_undefined()) return py::reinterpret_borrow<py::object>(undefined_object());
  return checked(from_value(datum.plain()));
}

py::object ResultConverter::convert(const Tensor& tensor) {
  if (tensor.use_count() == 1) return checked(wrap(tensor));
  for (PyObject* input : inputs_) {
    if (is_tensor(input) && tensor_of(input).is_same(tensor)) {
      return py::reinterpret_borrow<py::object>(input);
    }
  }
  for (const TensorObjects* known : {captured_, static_cast<const TensorObjects*>(&made_)}) {
    if (known && known->contains(tensor.identity())) {
      return py::reinterpret_borrow<py::object>(known->at(tensor.identity()));
    }
  }
  py::object object = checked(wrap(tensor));
  made_[tensor.identity()] = object;
  return object;
}

}  // namespace oarlock::python
