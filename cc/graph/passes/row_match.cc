#include "cc/graph/passes/row_match.h"

#include <algorithm>
#include <string_view>

#include "cc/graph/executor/bound_op.h"
#include "cc/graph/passes/node_facts.h"

namespace oarlock::graph {
namespace {

using Kind = RowProgram::Kind;

// Longer rows do not fit the cache a few at a time.
constexpr int64_t kWidestRow = 1 << 14;
// Every thread reads the whole weight, which pays only while that stays in its cache.
constexpr int64_t kLargestWeight = 1 << 18;

bool is_plain(const Type& type) {
  return type.is_tensor() && !type.may_be_undefined && type.on_cpu &&
         (type.dtype == DType::FLOAT32 || type.dtype == DType::FLOAT64) &&
         !std::ranges::count(*type.sizes, 0, &Size::number);
}

// The views whose gradient is that of their place in the whole.
constexpr std::string_view kTakeParts[] = {
    "chunk", "split", "subscript", "oarlock.narrow", "oarlock.slice", "oarlock.split_equally"};

}  // namespace

std::optional<RowMatch> RowMatcher::match(std::span<const Node> nodes) const {
  const Node& node = nodes[0];
  if (node.record == false || node.outputs.size() != 1) return std::nullopt;
  const Node* user = nullptr;  // The next node, if it alone uses this one's list.
  if (nodes.size() > 1 && uses_[node.outputs[0]] == 1 && !nodes[1].inputs.empty() &&
      nodes[1].inputs[0] == node.outputs[0] && nodes[1].record != false) {
    user = &nodes[1];
  }
  if (node.kind == "list.make") {
    return user && user->kind == "concat" ? match_concat(node, *user) : std::nullopt;
  }
  if (node.form != Form::OP) return std::nullopt;
  if (node.op->find_loop) return match_formula(node);
  if (node.kind == "linear" || node.kind == "matmul") return match_linear(node);
  if (!std::ranges::count(kTakeParts, node.kind)) return std::nullopt;
  if (!node.op->outputs[0].is_list) return match_columns(node, node.outputs);
  return user && user->kind == "list.unpack" ? match_columns(node, user->outputs) : std::nullopt;
}

std::optional<RowMatch> RowMatcher::start(const Node& node, ValueId result, Kind kind) const {
  const Type& type = types_[result];
  if (!is_plain(type)) return std::nullopt;
  Shape shape = type.shape();
  const bool has_columns = shape.size() > 1 && is_known(shape.back()) && shape.back() <= kWidestRow;
  if (!has_columns && kind != Kind::FORMULA) return std::nullopt;
  const int64_t width = has_columns ? shape.back() : 1;
  shape.resize(shape.size() - has_columns);
  return RowMatch{.frame = {type.dtype, shape, has_columns, node.record},
                  .results = {{result, {.kind = kind, .width = width, .op = node.op}}}};
}

bool RowMatcher::add_operand(RowMatch& match, ValueId value, bool may_be_shared) const {
  const Type& type = types_[value];
  const RowFrame& frame = match.frame;
  if (!is_plain(type) || type.dtype != frame.dtype) return false;
  const Shape shape = type.shape();
  const int64_t width = frame.has_column_axis && !shape.empty() ? shape.back() : 1;
  if (!is_known(width)) return false;
  if (shape.size() == frame.row_shape.size() + frame.has_column_axis &&
      std::equal(frame.row_shape.begin(), frame.row_shape.end(), shape.begin())) {
    match.operands.push_back({value, {Kind::ROWS, width}});
    return true;
  }
  match.operands.push_back({value, {.kind = Kind::SHARED, .width = width, .shape = shape}});
  return may_be_shared && numel_of(shape) == width;
}

// That its result has a type shows that the op takes these attributes.
std::optional<RowMatch> RowMatcher::match_formula(const Node& node) const {
  std::optional<RowMatch> match = start(node, node.outputs[0], Kind::FORMULA);
  if (!match || !environment_.has_gradient_loops(*node.op)) return std::nullopt;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const ValueId input = node.inputs[i];
    const ArgumentInfo& argument = node.op->arguments[i];
    const Datum* constant = graph_.constant(input);
    std::optional<Value> number;
    if (argument.type != ArgumentType::TENSOR) {
      number = constant_argument(node, graph_, i);
    } else if (argument.promoted && constant && constant->as<Scalar>()) {
      number = constant->plain();
    } else if (add_operand(*match, input, /*may_be_shared=*/true)) {
      continue;
    }
    if (!number || !std::holds_alternative<Scalar>(*number)) return std::nullopt;
    match->operands.push_back({input, {.kind = Kind::NUMBER, .number = unbox_scalar(*number)}});
  }
  const auto has_rows = [](const RowMatch::Operand& operand) { return operand.term.has_rows(); };
  return std::ranges::any_of(match->operands, has_rows) ? match : std::nullopt;
}

std::optional<RowMatch> RowMatcher::match_linear(const Node& node) const {
  std::optional<RowMatch> match = start(node, node.outputs[0], Kind::LINEAR);
  if (!match || !add_operand(*match, node.inputs[0], /*may_be_shared=*/false)) return std::nullopt;
  const Type& weight = types_[node.inputs[1]];
  if (!is_plain(weight) || weight.dtype != match->frame.dtype) return std::nullopt;
  const Shape shape = weight.shape();
  if (shape.size() != 2 || !is_known(shape) || numel_of(shape) > kLargestWeight)
    return std::nullopt;
  match->operands.push_back({node.inputs[1], {.kind = Kind::WEIGHT, .shape = shape}});

  RowProgram::Term& product = match->results[0].term;
  if (node.kind == "matmul") {
    const std::optional<Value> left = constant_argument(node, graph_, 2),
                               right = constant_argument(node, graph_, 3);
    if (!left || !right || unbox_scalar(*left).to<bool>()) return std::nullopt;
    product.transposes = unbox_scalar(*right).to<bool>();
    return match;
  }
  const ValueId bias = node.inputs[2];
  if (graph_.constant(bias) && graph_.constant(bias)->is_none()) return match;
  const bool fits = add_operand(*match, bias, /*may_be_shared=*/true) &&
                    match->operands.back().term.shape == Shape{product.width};
  return fits ? match : std::nullopt;
}

std::optional<RowMatch> RowMatcher::match_concat(const Node& list, const Node& node) const {
  std::optional<RowMatch> match = start(node, node.outputs[0], Kind::CONCAT);
  const std::optional<Value> given = constant_argument(node, graph_, 1);
  if (!match || !given) return std::nullopt;
  const auto axis = unbox_scalar(*given).to<int64_t>();
  if (axis != -1 && axis != std::ssize(match->frame.row_shape)) return std::nullopt;
  for (const ValueId part : list.inputs) {
    if (!add_operand(*match, part, /*may_be_shared=*/false)) return std::nullopt;
  }
  match->node_count = 2;
  return match;
}

// The op itself shows which columns it takes, on a sample whose elements are never touched.
std::optional<RowMatch> RowMatcher::match_columns(const Node& node,
                                                  std::span<const ValueId> views) const {
  const ValueId whole = node.inputs[0];
  std::optional<RowMatch> match = start(node, whole, Kind::COLUMNS);
  if (!match || !add_operand(*match, whole, /*may_be_shared=*/false)) return std::nullopt;
  const std::vector<Size>& sizes = *types_[whole].sizes;
  const int64_t width = sizes.back().number;
  for (const ValueId view : views) {
    const Type& type = types_[view];
    if (!is_plain(type) || type.sizes->size() != sizes.size() ||
        !std::equal(sizes.begin(), sizes.end() - 1, type.sizes->begin(), surely_equal)) {
      return std::nullopt;
    }
  }
  // Every row is the same memory, so that a view's offset is its first column.
  Shape shape = types_[whole].shape(), strides(shape.size(), 0);
  std::ranges::replace(shape, kUnknownDim, 2);
  strides.back() = 1;
  const Tensor row = Tensor::empty({width}, match->frame.dtype);
  std::vector<Value> arguments = {row.as_strided(shape, strides, 0)};
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    const std::optional<Value> given = constant_argument(node, graph_, i);
    if (!given) return std::nullopt;
    arguments.push_back(*given);
  }
  std::vector<const Value*> pointers;
  for (const Value& argument : arguments) pointers.push_back(&argument);
  Value result;
  try {
    node.op->call(pointers.data(), &result);
  } catch (const Error&) {
    return std::nullopt;
  }

  const bool is_list = node.op->outputs[0].is_list;
  const std::vector<Tensor> parts =
      is_list ? unbox_tensors(result) : std::vector{unbox_tensor(result)};
  if (parts.size() != views.size()) return std::nullopt;
  match->node_count = 1 + is_list;
  match->results.clear();
  for (size_t i = 0; i < parts.size(); ++i) {
    // A slice that runs backwards is a copy.
    if (parts[i].storage() != row.storage() || parts[i].strides() != strides) return std::nullopt;
    match->results.push_back({views[i],
                              {.kind = Kind::COLUMNS,
                               .width = parts[i].shape().back(),
                               .op = node.op,
                               .first_column = parts[i].offset()}});
  }
  return match;
}

}  // namespace oarlock::graph
