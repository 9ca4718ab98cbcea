#include "cc/graph/executor/bound_op.h"

#include <algorithm>
#include <functional>

#include "cc/core/copy.h"

namespace oarlock::graph {
namespace {

// A list's items, a vector's elements, or else the one thing given.
template <class List, class Convert>
List to_list(const Datum& datum, Convert convert) {
  List list;
  const auto* tensor = datum.as<Tensor>();
  if (const auto* items = datum.as_list()) {
    list.reserve(items->size());
    for (const Datum& item : *items) list.push_back(convert(item));
  } else if (tensor && tensor->rank() == 1) {
    const Tensor vector = contiguous(to_device(*tensor, Device::cpu()));
    for (int64_t i = 0; i < vector.numel(); ++i) {
      list.push_back(convert(Datum(vector.as_strided({}, {}, vector.offset() + i))));
    }
  } else {
    list.push_back(convert(datum));
  }
  return list;
}

const std::string& string_of(const Datum& datum) {
  if (!datum.as<std::string>()) datum.throw_not_a("a str");
  return *datum.as<std::string>();
}

Value convert(const Datum& datum, const ArgumentInfo& argument) {
  if (datum.is_none() && argument.default_value) return argument.default_value();
  if (datum.is_none() && argument.optional) return {};
  switch (argument.type) {
    case ArgumentType::TENSOR:
      return datum.tensor();
    case ArgumentType::TENSOR_LIST:
      if (!datum.as_list()) datum.throw_not_a("a list of tensors");
      return to_list<std::vector<Tensor>>(datum, std::mem_fn(&Datum::tensor));
    case ArgumentType::BOOL:
      return Scalar(datum.number().to<bool>());
    case ArgumentType::INT:
      return Scalar(datum.index());
    case ArgumentType::FLOAT:
    case ArgumentType::SCALAR:
      return datum.number();
    case ArgumentType::INT_LIST:
      return to_list<IntArray>(datum, [](const Datum& item) {
        const int64_t integer = item.index();
        OARLOCK_CHECK(is_known(integer), OverflowError, integer, " is out of range");
        return integer;
      });
    case ArgumentType::SCALAR_LIST:
      return to_list<std::vector<Scalar>>(datum, std::mem_fn(&Datum::number));
    case ArgumentType::STRING:
      return string_of(datum);
    case ArgumentType::STRING_LIST:
      return to_list<std::vector<std::string>>(datum, string_of);
    case ArgumentType::DTYPE:
      if (datum.as<std::string>()) return parse_dtype(string_of(datum));
      if (!datum.as<DType>()) datum.throw_not_a("a dtype");
      return datum.plain();
    case ArgumentType::PLACE:
      if (datum.as<std::string>()) return Device::parse(string_of(datum));
      if (!datum.as<Device>()) datum.throw_not_a("a device");
      return datum.plain();
  }
  __builtin_unreachable();
}

}  // namespace

Value to_argument(const Datum& datum, const ArgumentInfo& argument) try {
  return convert(datum, argument);
} catch (Error& error) {
  error = Error(join_message({"argument '", argument.name, "': ", error.what()}));
  throw;
}

BoundOp::BoundOp(const OpInfo& op, std::span<const Operand> inputs)
    : op_(&op), arguments_(inputs.size()) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Datum* constant = inputs[i].constant;
    const ArgumentInfo& argument = op.arguments[i];
    // A tensor's elements may change, and a promoted number follows the other operand.
    if (!constant || holds_tensor(*constant) || (argument.promoted && constant->as<Scalar>())) {
      continue;
    }
    try {
      arguments_[i] = {convert(*constant, argument), true};
    } catch (const Error&) {
      // The node may never run. If it does, converting again raises the error.
    }
  }
}

void BoundOp::run(const Call& call) const {
  const Value* arguments[kMaxArguments];
  bool ready = true;
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (arguments_[i].is_fixed) {
      arguments[i] = &arguments_[i].value;
    } else if (op_->arguments[i].type == ArgumentType::TENSOR && call.input(i).as<Tensor>()) {
      arguments[i] = &call.input(i).plain();
    } else {
      arguments[i] = nullptr;
      ready = false;
    }
  }
  ready ? invoke(call, arguments) : convert_and_invoke(call, arguments);
}

// Fills in the first null argument, which lives in this frame while the others are done in turn.
void BoundOp::convert_and_invoke(const Call& call, const Value** arguments) const {
  const size_t i = std::find(arguments, arguments + arguments_.size(), nullptr) - arguments;
  if (i == arguments_.size()) return invoke(call, arguments);
  const Value converted = [&]() -> Value {
    const ArgumentInfo& argument = op_->arguments[i];
    const auto* number = call.input(i).as<Scalar>();
    try {
      if (argument.promoted && number) return promote(call, *number);
      return to_argument(call.input(i), argument);
    } catch (Error& error) {
      error.name_op(op_->name);
      throw;
    }
  }();
  arguments[i] = &converted;
  convert_and_invoke(call, arguments);
}

Tensor BoundOp::promote(const Call& call, const Scalar& number) const {
  Device device;
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const auto* tensor = call.input(i).as<Tensor>();
    if (!tensor) continue;
    if (op_->arguments[i].promoted) {
      return scalar_tensor(number, promote_with_number(tensor->dtype(), number), tensor->device());
    }
    if (op_->arguments[i].type == ArgumentType::TENSOR) device = tensor->device();
  }
  return scalar_tensor(number, promote_with_number(DType::BOOL, number), resolve_device(device));
}

void BoundOp::invoke(const Call& call, const Value* const* arguments) const {
  if (op_->outputs.size() == 1 && !op_->outputs[0].is_list) [[likely]] {
    return op_->call(arguments, &call.output().plain());
  }
  std::vector<Value> results(op_->outputs.size());
  op_->call(arguments, results.data());
  for (size_t i = 0; i < results.size(); ++i) {
    call.output(i) = Datum::from_value(std::move(results[i]));
  }
}

}  // namespace oarlock::graph
