#include "python/ext/op_call.h"

#include "cc/graph/arguments.h"
#include "python/ext/arguments.h"
#include "python/ext/tensor_object.h"
#include "python/ext/tracer.h"

namespace oarlock::python {
namespace {

// A number, or a NumPy array, that was given for a promoted tensor. It follows the other tensors.
Tensor promote(const OpInfo& op, const BoundArguments& arguments, size_t position) {
  const auto partner = oarlock::arguments::find_partner(op, [&](size_t i) {
    return arguments[i] && is_tensor(arguments[i]) ? &tensor_of(arguments[i]) : nullptr;
  });
  PyObject* object = arguments[position];
  if (is_array(object)) {
    const py::object tensor = py::module_::import("oarlock._tensor.from_data")
                                  .attr("to_tensor")(py::handle(object), py::none(),
                                                     checked(from_device(partner.device)));
    return tensor_of(tensor.ptr());
  }
  const char* name = op.arguments[position].name;
  OARLOCK_CHECK(is_number(object) || py::isinstance<UnknownNumber>(object), TypeError, "'", name,
                "' must be a Tensor or a number, got ", Py_TYPE(object)->tp_name);
  const bool as_real = is_floating(partner.dtype) || op.numbers == NumberRule::DIVISION;
  return oarlock::arguments::promote(op, to_scalar(object, name, as_real), partner);
}

Value convert(const OpInfo& op, const BoundArguments& arguments, size_t position) {
  PyObject* object = arguments[position];
  const ArgumentInfo& argument = op.arguments[position];
  if (object && object != Py_None && argument.type == ArgumentType::TENSOR) {
    if (is_tensor(object)) [[likely]] {
      return tensor_of(object);
    }
    if (argument.promoted) return promote(op, arguments, position);
  }
  return to_value(object, argument);
}

PyObject* to_python(const OutputInfo& output, Value& result, const BoundArguments& arguments) {
  if (output.writes >= 0) {
    PyObject* target = arguments[output.writes];
    return Py_NewRef(target ? target : Py_None);
  }
  if (Tensor* tensor = std::get_if<Tensor>(&result)) return wrap(std::move(*tensor));
  return from_value(result);
}

}  // namespace

const OpInfo& op_named(OpTable table, std::string_view name) {
  const OpInfo* op = find_op(table, name);
  OARLOCK_CHECK(op, ValueError, "there is no op named '", name, "'");
  return *op;
}

PyObject* run_op(const OpInfo& op, const BoundArguments& arguments) {
  SmallVector<Value, 12> values;
  values.reserve(arguments.size() + op.outputs.size());  // So that none of them moves.
  SmallVector<const Value*, 8> inputs;
  Value* results = nullptr;
  try {
    for (size_t i = 0; i < arguments.size(); ++i) {
      inputs.push_back(&values.append_result_of([&] { return convert(op, arguments, i); }));
    }
    for (const OutputInfo& output : op.outputs) {
      PyObject* target = output.writes >= 0 ? arguments[output.writes] : nullptr;
      OARLOCK_CHECK(!target || !op.arguments[output.writes].promoted || is_tensor(target),
                    TypeError, "'", op.arguments[output.writes].name,
                    "' is written in place, so it must be a Tensor");
    }
    results = values.end();
    for (size_t i = 0; i < op.outputs.size(); ++i) values.emplace_back();
    op.call(inputs.data(), results);
  } catch (Error& error) {
    error.name_op(op.name);
    throw;
  }

  if (op.outputs.size() == 1) return to_python(op.outputs[0], results[0], arguments);
  py::tuple outputs(op.outputs.size());
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    PyTuple_SET_ITEM(outputs.ptr(), i, to_python(op.outputs[i], results[i], arguments));
  }
  return outputs.release().ptr();
}

}  // namespace oarlock::python
