#include "cc/graph/gradient_flags.h"

#include <algorithm>
#include <unordered_set>

#include "cc/graph/executor/primitives.h"

namespace oarlock::graph {
namespace {

constexpr std::string_view kRead = "tensor.stop_gradient";
constexpr const char* kUnknown =
    "the program reads stop_gradient of a tensor that may need a gradient, which only Python can "
    "tell. Read it of a weight or an input, or run the program with jit.load";

class GradientFlags {
 public:
  GradientFlags(Graph& graph, const std::vector<Weight>& weights)
      : graph_(graph), may_need_(graph.values.size()) {
    std::unordered_set<const void*> trainable;
    for (const Weight& weight : weights) {
      if (weight.role == "parameter") trainable.insert(weight.tensor.identity());
    }
    for (ValueId value = 0; value < std::ssize(graph.values); ++value) {
      const Tensor* tensor = graph.constant(value) ? graph.constant(value)->as<Tensor>() : nullptr;
      may_need_[value] = tensor && trainable.contains(tensor->identity());
    }
    for_each_node(graph.main, [&](const Node& node) { follow(node); });
  }

  void answer_reads(Block& block) {
    std::vector<Node> nodes;
    for (Node& node : block.nodes) {
      for (Block& nested : node.blocks) answer_reads(nested);
      if (node.kind == kRead) {
        const ValueId tensor = node.inputs[0];
        const bool is_parameter = may_need_[tensor] && graph_.constant(tensor);
        if (flags_are_set_ || (!is_parameter && (may_need_[tensor] || writes_are_recorded_))) {
          nodes.push_back(refusal(node));
        } else if (is_parameter) {
          node.kind = "num.bool";
          node.inputs = {graph_.add_constant(Scalar(false))};
        }
      }
      nodes.push_back(std::move(node));
    }
    block.nodes = std::move(nodes);
  }

 private:
  void follow(const Node& node) {
    bool uses_one = false;
    for_each_use(node, [&](ValueId value) { uses_one |= may_need_[value]; });
    if (node.kind == "tensor.set_stop_gradient") {
      const Datum* flag = graph_.constant(node.inputs[1]);
      flags_are_set_ |= uses_one || !flag || !flag->as<Scalar>() || !flag->truth();
    }
    if (!uses_one || !passes_need_on(node)) return;
    // What is written may be a view, or go by other names.
    writes_are_recorded_ |= writes(node) && node.record != false;
    for (const ValueId value : node.outputs) may_need_[value] = true;
    for (const Block& block : node.blocks) {
      for (const ValueId value : block.params) may_need_[value] = true;
    }
  }

  static bool writes(const Node& node) {
    return node.form == Form::OP &&
           std::ranges::any_of(node.op->outputs, [](auto& output) { return output.writes >= 0; });
  }

  static bool passes_need_on(const Node& node) {
    if (node.form == Form::OP) return node.record != false || writes(node);
    if (node.form != Form::PRIMITIVE) return true;
    return node.kind != "tensor.detach" && node.primitive->gives != Gives::NO_TENSOR;
  }

  Node refusal(const Node& read) {
    Node node;
    node.kind = "raise";
    node.location = read.location;
    for (const char* text : {"NotImplementedError", kUnknown}) {
      node.inputs.push_back(graph_.add_constant(Datum::from_value(std::string(text))));
    }
    return node;
  }

  Graph& graph_;
  std::vector<bool> may_need_;  // A gradient, by value.
  bool flags_are_set_ = false;
  bool writes_are_recorded_ = false;
};

}  // namespace

Graph with_gradient_flags(Graph graph, const std::vector<Weight>& weights) {
  bool reads = false;
  for_each_node(graph.main, [&](const Node& node) { reads |= node.kind == kRead; });
  if (reads) {
    resolve(graph, OpTable::FORWARD);
    GradientFlags(graph, weights).answer_reads(graph.main);
  }
  return graph;
}

}  // namespace oarlock::graph
