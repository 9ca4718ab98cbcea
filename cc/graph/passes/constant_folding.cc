#include <algorithm>
#include <numeric>

#include "cc/core/dispatch.h"
#include "cc/graph/aliases.h"
#include "cc/graph/executor/bound_op.h"
#include "cc/graph/executor/primitives.h"
#include "cc/graph/passes/passes.h"

namespace oarlock::graph {
namespace {

// Folding must not make a program slow to prepare, or large. These count elements and list items.
constexpr int64_t kLargestValue = 1 << 20;
constexpr int64_t kBudget = 1 << 24;
constexpr int64_t kListItemCost = 32;

// Past kLargestValue for what should not be folded at all.
int64_t cost_of(const Datum& datum) {
  if (const auto* tensor = datum.as<Tensor>()) {
    const bool plain =
        tensor->device().is_cpu() && !tensor->is_sparse() && is_known(tensor->shape());
    return plain ? std::min(tensor->numel(), kLargestValue + 1) : kLargestValue + 1;
  }
  if (const auto* text = datum.as<std::string>()) return std::ssize(*text);
  if (const auto* device = datum.as<Device>(); device && device->is_specified()) {
    return device->is_cpu() ? 0 : kLargestValue + 1;
  }
  int64_t cost = 0;
  if (const auto* items = datum.as_list()) {
    for (const Datum& item : *items) cost += kListItemCost + cost_of(item);
  }
  return cost;
}

class Folder {
 public:
  Folder(Graph& graph, const Environment& environment, bool fold_tensors)
      : graph_(graph),
        environment_(environment),
        fold_tensors_(fold_tensors),
        aliases_(graph),
        fixed_(graph.values.size()),
        replacements_(graph.values.size()) {
    std::iota(replacements_.begin(), replacements_.end(), 0);
    for (ValueId value = 0; value < std::ssize(graph.values); ++value) {
      fixed_[value] = graph.constant(value) && !holds_tensor(*graph.constant(value));
    }
  }

  void fold(Block& block) {
    std::vector<Node> kept;
    fold_into(kept, block);
    block.nodes = std::move(kept);
  }

 private:
  void fold_into(std::vector<Node>& kept, Block& block) {
    for (Node& node : block.nodes) {
      for (ValueId& input : node.inputs) input = replacements_[input];
      const std::optional<bool> condition = known_condition(node);
      if (node.form == Form::IF && condition) {
        Block& taken = node.blocks[*condition ? 0 : 1];
        fold_into(kept, taken);
        replace_outputs(node, taken.results);
      } else if (node.form == Form::WHILE && condition == false) {
        replace_outputs(node, std::span(node.inputs).subspan(1));
      } else if (!node.blocks.empty() || !try_to_evaluate(node)) {
        for (Block& nested : node.blocks) fold(nested);
        kept.push_back(std::move(node));
      }
    }
    for (ValueId& result : block.results) result = replacements_[result];
  }

  void replace_outputs(const Node& node, std::span<const ValueId> values) {
    for (size_t i = 0; i < values.size(); ++i) replacements_[node.outputs[i]] = values[i];
  }

  std::optional<bool> known_condition(const Node& node) const {
    if (node.blocks.empty() || !fixed_[node.inputs[0]]) return std::nullopt;
    try {
      return graph_.constant(node.inputs[0])->truth();
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  bool try_to_evaluate(const Node& node) {
    if (has_effects(node) || budget_ <= 0) return false;
    const bool makes_tensors = node.form == Form::OP || node.primitive->gives == Gives::ANYTHING;
    if (makes_tensors && (!fold_tensors_ || needs_own_copy(node))) {
      return false;
    }
    std::vector<Operand> inputs;
    for (const ValueId input : node.inputs) {
      const Datum* constant = graph_.constant(input);
      // The one captured tensor whose elements never change is that of a literal.
      if (!constant || !(fixed_[input] || node.kind == "tensor.literal")) return false;
      if (!charge(*constant)) return false;
      // This would be the tensor op, which the primitive's own function does not call.
      if (node.form == Form::PRIMITIVE && node.op && holds_tensor(*constant)) return false;
      inputs.push_back({.constant = constant});
    }
    try {
      if (node.form == Form::OP) {
        const std::vector<Datum> shapes = evaluate(node, inputs, /*shape_only=*/true);
        for (const Datum& output : shapes) {
          if (!charge(output)) return false;
        }
      }
      std::vector<Datum> outputs = evaluate(node, inputs, /*shape_only=*/false);
      for (size_t i = 0; i < outputs.size(); ++i) {
        graph_.values[node.outputs[i]].constant = std::make_shared<Datum>(std::move(outputs[i]));
        fixed_[node.outputs[i]] = true;
      }
      return true;
    } catch (const Error&) {
      return false;  // The error belongs to a run that reaches this node.
    }
  }

  // Whether each run must make the outputs anew.
  bool needs_own_copy(const Node& node) const {
    return std::ranges::any_of(node.outputs, [&](ValueId output) {
      return aliases_.is_written(output) || aliases_.is_exposed(output);
    });
  }

  bool charge(const Datum& datum) {
    const int64_t cost = cost_of(datum);
    if (cost <= kLargestValue) budget_ -= cost;
    return cost <= kLargestValue;
  }

  std::vector<Datum> evaluate(const Node& node, std::span<const Operand> inputs,
                              bool shape_only) const {
    std::vector<Datum> outputs(node.outputs.size());
    std::vector<Slot> slots(outputs.size());
    std::iota(slots.begin(), slots.end(), 0);
    const Call call{inputs, slots, outputs.data(), environment_};
    const ShapeOnlyGuard guard(shape_only);
    node.form == Form::OP ? BoundOp(*node.op, inputs).run(call) : node.primitive->run(call);
    return outputs;
  }

  Graph& graph_;
  const Environment& environment_;
  bool fold_tensors_;
  int64_t budget_ = kBudget;
  const Aliases aliases_;
  std::vector<bool> fixed_;  // A constant with no tensor whose elements could change.
  std::vector<ValueId> replacements_;
};

}  // namespace

void fold_constants(Graph& graph, const Environment& environment, bool fold_tensors) {
  Folder(graph, environment, fold_tensors).fold(graph.main);
}

}  // namespace oarlock::graph
