#include "cc/graph/executor/bound_op.h"
#include "cc/graph/passes/passes.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock::graph {
namespace {

constexpr const char* kFusedOp = "fused_linear_activation";

// The inputs are x, the weight, the bias or None, and the activation's name.
class LinearKernel final : public FusedKernel {
 public:
  LinearKernel(const OpInfo& op, const Graph& graph, const std::vector<ValueId>& inputs) {
    std::vector<Operand> operands;
    for (const ValueId input : inputs) operands.push_back({.constant = graph.constant(input)});
    op_ = BoundOp(op, operands);
  }

  // Anything but a plain layer on the CPU is left to the separate ops, and so are all errors.
  bool try_run(const Call& call) const override {
    const auto *x = call.input(0).as<Tensor>(), *weight = call.input(1).as<Tensor>();
    if (!x || (x->dtype() != DType::FLOAT32 && x->dtype() != DType::FLOAT64)) return false;
    const auto is_like_x = [&](const Tensor* tensor) {
      return tensor && tensor->dtype() == x->dtype() && tensor->device().is_cpu() &&
             !tensor->is_placeholder() && !tensor->is_sparse();
    };
    if (!is_like_x(x) || !is_like_x(weight) || x->rank() < 2 || weight->rank() != 2 ||
        x->shape().back() != weight->shape()[0]) {
      return false;
    }
    const auto* bias = call.input(2).as<Tensor>();
    const bool bias_fits = is_like_x(bias) && bias->shape() == Shape{weight->shape()[1]};
    const bool has_no_bias = call.inputs[2].constant && call.input(2).is_none();
    if (!bias_fits && !has_no_bias) return false;
    op_.run(call);
    return true;
  }

  // For the other activations the op saves more than the separate ops would, so more writes would
  // be errors.
  bool try_record(const Call& call) const override {
    return !needs_input(parse_activation(*call.input(3).as<std::string>())) && try_run(call);
  }

 private:
  BoundOp op_;
};

// Consecutive nodes, so nothing can write to a tensor between them.
struct Layer {
  size_t node_count = 1;
  std::optional<ValueId> bias;
  const char* activation = "none";
};

class Matcher {
 public:
  explicit Matcher(const Graph& graph) : graph_(graph), uses_(count_uses(graph)) {}

  // The layer that `nodes` start with, if it has more than one node.
  std::optional<Layer> match(std::span<const Node> nodes) const {
    const Node& product = nodes[0];
    Layer layer;
    if (product.kind == "linear") {
      layer.bias = product.inputs[2];
    } else if (product.kind != "matmul" || flag(product, 2) != false || flag(product, 3) != false) {
      return std::nullopt;
    } else if (const Node* sum = sole_user(nodes, 1); sum && sum->kind == "add") {
      layer.bias = sum->inputs[sum->inputs[0] == product.outputs[0] ? 1 : 0];
      if (graph_.constant(*layer.bias) && !graph_.constant(*layer.bias)->as<Tensor>()) {
        return std::nullopt;
      }
      ++layer.node_count;
    }
    if (const Node* next = sole_user(nodes, layer.node_count); next && activation_of(*next)) {
      layer.activation = activation_of(*next);
      ++layer.node_count;
    }
    return layer.node_count > 1 ? std::optional(layer) : std::nullopt;
  }

 private:
  // The node at `index`, if it alone uses the output of the node before it.
  const Node* sole_user(std::span<const Node> nodes, size_t index) const {
    if (index >= nodes.size() || nodes[index].record != nodes[0].record) return nullptr;
    const ValueId value = nodes[index - 1].outputs[0];
    for (const ValueId input : nodes[index].inputs) {
      if (input == value && uses_[value] == 1) return &nodes[index];
    }
    return nullptr;
  }

  // A constant bool attribute whose default is false.
  std::optional<bool> flag(const Node& node, size_t index) const {
    const Datum* constant = graph_.constant(node.inputs[index]);
    if (!constant || !(constant->is_none() || constant->as<Scalar>())) return std::nullopt;
    return constant->truth();
  }

  const char* activation_of(const Node& node) const {
    if (node.inputs.size() > 2) return nullptr;
    const std::optional<bool> set = node.inputs.size() == 2 ? flag(node, 1) : false;
    return set ? activation_name(node.kind, *set) : nullptr;
  }

  const Graph& graph_;
  std::vector<int> uses_;
};

void fuse(Block& block, Graph& graph, const Matcher& matcher, const OpInfo& op) {
  std::vector<Node> kept;
  for (std::span<Node> rest = block.nodes; !rest.empty();) {
    const std::optional<Layer> layer = matcher.match(rest);
    const auto nodes = rest.first(layer ? layer->node_count : 1);
    rest = rest.subspan(nodes.size());
    if (!layer) {
      for (Block& nested : nodes[0].blocks) fuse(nested, graph, matcher, op);
      kept.push_back(std::move(nodes[0]));
      continue;
    }
    const std::vector<ValueId> inputs = {
        nodes[0].inputs[0], nodes[0].inputs[1],
        layer->bias ? *layer->bias : graph.add_constant(Datum()),
        graph.add_constant(Datum::from_value(std::string(layer->activation)))};
    kept.push_back(make_fused_node("fused.linear", {nodes.begin(), nodes.end()}, inputs,
                                   nodes.back().outputs,
                                   std::make_shared<LinearKernel>(op, graph, inputs), graph));
  }
  block.nodes = std::move(kept);
}

bool has_layer(const Block& block, const Matcher& matcher) {
  for (std::span<const Node> rest = block.nodes; !rest.empty(); rest = rest.subspan(1)) {
    if (matcher.match(rest)) return true;
    for (const Block& nested : rest[0].blocks) {
      if (has_layer(nested, matcher)) return true;
    }
  }
  return false;
}

}  // namespace

void fuse_linear_layers(Graph& graph, OpTable table) {
  if (const OpInfo* op = find_op(table, kFusedOp)) fuse(graph.main, graph, Matcher(graph), *op);
}

const char* op_for_linear_layers(const Graph& graph) {
  return has_layer(graph.main, Matcher(graph)) ? kFusedOp : nullptr;
}

}  // namespace oarlock::graph
