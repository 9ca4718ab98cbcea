#include "cc/graph/executor/bound_op.h"

#include <algorithm>

#include "cc/graph/arguments.h"

namespace oarlock::graph {
namespace {

// A datum, as cc/graph/arguments.h asks about it.
struct Given {
  const Datum& datum;

  template <class T>
  std::optional<T> held() const {
    return datum.as<T>() ? std::optional(*datum.as<T>()) : std::nullopt;
  }

  bool is_none() const { return datum.is_none(); }
  const Tensor* tensor() const { return datum.as<Tensor>(); }
  std::optional<Scalar> number(const char*, bool) const { return held<Scalar>(); }
  std::optional<std::string> text() const { return held<std::string>(); }
  std::optional<DType> dtype() const { return held<DType>(); }
  std::optional<Device> device() const { return held<Device>(); }
  std::string type_name() const { return datum.type_name(); }

  template <class Visit>
  bool for_each_item(const Visit& visit) const {
    if (!datum.as_list()) return false;
    for (const Datum& item : *datum.as_list()) visit(Given{item});
    return true;
  }
};

}  // namespace

Value to_argument(const Datum& datum, const ArgumentInfo& argument) {
  return arguments::to_value(Given{datum}, argument);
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
      arguments_[i] = {to_argument(*constant, argument), true};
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
  const auto tensor_at = [&](size_t i) { return call.input(i).as<Tensor>(); };
  return arguments::promote(*op_, number, arguments::find_partner(*op_, tensor_at));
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
