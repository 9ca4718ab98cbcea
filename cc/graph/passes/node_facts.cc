#include "cc/graph/passes/node_facts.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <vector>

#include "cc/core/dispatch.h"
#include "cc/graph/executor/bound_op.h"

namespace oarlock::graph {
namespace {

constexpr std::string_view kReorderings[] = {
    "as_contiguous",    "transpose",        "oarlock.matrix_transpose",
    "oarlock.moveaxis", "oarlock.swapaxes", "oarlock.swapdims",
    "oarlock.t"};

}  // namespace

bool may_write(const Node& node) {
  if (node.form == Form::PRIMITIVE) {
    return has_effects(node) && node.kind != "raise" && node.kind != "defined";
  }
  if (node.form == Form::OP) {
    return node.op->side_effects || node.kind.ends_with('_') ||
           std::ranges::any_of(node.op->outputs, [](const auto& out) { return out.writes >= 0; });
  }
  return std::ranges::any_of(
      node.blocks, [](const Block& block) { return std::ranges::any_of(block.nodes, may_write); });
}

std::optional<IntArray> axis_order(const Node& node, const Graph& graph, size_t rank) {
  if (node.form != Form::OP || !std::ranges::count(kReorderings, node.kind)) return std::nullopt;
  // Each axis is given its own number as its size.
  Shape numbered(rank, 0);
  std::iota(numbered.begin(), numbered.end(), 0);
  std::vector<Value> arguments = {Tensor::placeholder({numbered, DType::FLOAT32}, Device::cpu())};
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    const std::optional<Value> argument = constant_argument(node, graph, i);
    if (!argument) return std::nullopt;
    arguments.push_back(*argument);
  }
  std::vector<const Value*> pointers;
  for (const Value& argument : arguments) pointers.push_back(&argument);
  try {
    const ShapeOnlyGuard guard;
    Value result;
    node.op->call(pointers.data(), &result);
    return unbox_tensor(result).shape();
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Value> constant_argument(const Node& node, const Graph& graph, size_t index) {
  const Datum* constant = graph.constant(node.inputs[index]);
  if (!constant || holds_tensor(*constant)) return std::nullopt;
  try {
    return to_argument(*constant, node.op->arguments[index]);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace oarlock::graph
