// The slow way of a call from Python, which tracing, auto_cast, the default dtype and observers
// share.

#include "cc/core/op_observer.h"
#include "python/ext/arguments.h"
#include "python/ext/precision.h"
#include "python/ext/tensor_object.h"
#include "python/ext/tracer.h"

namespace oarlock::python {
namespace {

PyObject* trace(const OpInfo& op, const BoundArguments& arguments) {
  py::tuple packed(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    packed[i] = py::handle(arguments[i] ? arguments[i] : Py_None);
  }
  return ask_tracer("call_op", {py::str(op.name), packed}).release().ptr();
}

PyObject* run_observed(const OpInfo& op, const BoundArguments& arguments) {
  OpObserver* observer = op_observer();
  if (!observer) return run_op(op, arguments);
  py::object result;
  ObservedOp observed{.name = op.name, .phase = ObservedOp::Phase::EAGER};
  for (PyObject* argument : arguments) {
    for_each_tensor(argument, [&](const Tensor& tensor) { observed.inputs.push_back(tensor); });
    if (argument && PyFloat_Check(argument))
      observed.numbers.push_back(PyFloat_AS_DOUBLE(argument));
  }
  observed.run = [&] {
    result = checked(run_op(op, arguments));
    std::vector<Tensor> outputs;
    for (const py::handle output : op.outputs.size() == 1 ? py::make_tuple(result) : result) {
      for_each_tensor(output.ptr(), [&](const Tensor& tensor) { outputs.push_back(tensor); });
    }
    return outputs;
  };
  observer->observe(observed);
  return result.release().ptr();
}

py::object cast_tensor(py::handle object, DType dtype) {
  if (!is_tensor(object.ptr()) || !needs_cast(tensor_of(object.ptr()).dtype(), dtype)) {
    return py::reinterpret_borrow<py::object>(object);
  }
  static const OpInfo& cast = op_named(OpTable::RECORDING, "cast");
  const py::object wanted = checked(from_dtype(dtype));
  BoundArguments arguments(cast.arguments.size());
  arguments[0] = object.ptr();
  arguments[1] = wanted.ptr();
  return checked(run_observed(cast, arguments));
}

py::object retyped(py::handle object, ArgumentType type, DType dtype) {
  if (type == ArgumentType::DTYPE) return checked(from_dtype(dtype));
  if (is_tensor(object.ptr())) return cast_tensor(object, dtype);
  py::list items;
  for (const py::handle item : object) items.append(cast_tensor(item, dtype));
  return items;
}

}  // namespace

PyObject* divert(const OpInfo& op, const BoundArguments& given) {
  if (tracing()) return trace(op, given);
  BoundArguments arguments = given;
  SmallVector<py::object, 4> made;
  for (const auto& [position, dtype] : retypings(op, given)) {
    made.push_back(retyped(given[position], op.arguments[position].type, dtype));
    arguments[position] = made.back().ptr();
  }
  return run_observed(op, arguments);
}

}  // namespace oarlock::python
