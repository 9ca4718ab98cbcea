#include "cc/graph/aliases.h"

#include <algorithm>

#include "cc/graph/executor/primitives.h"

namespace oarlock::graph {
namespace {

// Adds to `values` all that the edges lead to, and marks them.
std::vector<bool> follow(const std::vector<std::vector<ValueId>>& edges,
                         std::vector<ValueId>& values) {
  std::vector<bool> reached(edges.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const ValueId value = values[i];
    if (reached[value]) continue;
    reached[value] = true;
    values.insert(values.end(), edges[value].begin(), edges[value].end());
  }
  return reached;
}

void add(std::vector<ValueId>& values, const std::vector<ValueId>& more) {
  values.insert(values.end(), more.begin(), more.end());
}

}  // namespace

struct Aliases::Uses {
  ValueId outside;
  std::vector<ValueId> written, exposed, rebound;
  std::vector<ValueId> handed_over;  // From then on they may turn up anywhere outside.
};

Aliases::Aliases(const Graph& graph)
    : sources_(graph.values.size() + 1),
      views_(sources_.size()),
      holds_no_tensor_(sources_.size()) {
  Uses uses{.outside = static_cast<ValueId>(graph.values.size()), .exposed = graph.main.results};
  for (ValueId value = 0; value < uses.outside; ++value) {
    const Datum* constant = graph.constant(value);
    holds_no_tensor_[value] = constant && !holds_tensor(*constant);
    if (constant) connect(uses.outside, value);
  }
  for (const ValueId input : graph.main.params) connect(uses.outside, input);
  for_each_node(graph.main, [&](const Node& node) { survey(node, uses); });

  for_each_node(graph.main, [&](const Node& node) {
    // What it does to a declared tensor is part of the declaration.
    if (node.kind == "state.set" && !graph.values[node.inputs[0]].declared) {
      uses.rebound.push_back(node.inputs[0]);
    }
  });
  rebound_ = sharing_with(uses.rebound);
  follow(sources_, uses.handed_over);
  for (const ValueId value : uses.handed_over) connect(uses.outside, value);
  outside_ = sharing_with({uses.outside});
  written_ = sharing_with(uses.written);
  exposed_ = sharing_with(uses.exposed);
}

void Aliases::survey(const Node& node, Uses& uses) {
  if (node.form == Form::OP) return survey_op(node, uses);
  if (node.form == Form::PRIMITIVE) return survey_primitive(node, uses);
  const size_t first = node.form == Form::WHILE ? 1 : 0;  // Past the condition.
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    for (const Block& block : node.blocks) connect(block.results[first + i], node.outputs[i]);
    if (node.form != Form::WHILE) continue;
    connect(node.inputs[first + i], node.outputs[i]);
    connect(node.outputs[i], node.blocks[0].params[i]);
  }
}

void Aliases::survey_op(const Node& node, Uses& uses) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const OutputInfo& output = node.op->outputs[i];
    if (output.views >= 0) connect(node.inputs[output.views], node.outputs[i]);
    if (output.writes >= 0) connect(node.inputs[output.writes], node.outputs[i]);
    if (output.writes >= 0 && output.views >= 0) {
      uses.rebound.push_back(node.inputs[output.writes]);
      add(uses.handed_over, node.inputs);
    }
  }
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.op->arguments[i].written) uses.written.push_back(node.inputs[i]);
  }
  if (node.op->side_effects) hand_over(node, uses);
}

void Aliases::survey_primitive(const Node& node, Uses& uses) {
  const Primitive& primitive = *node.primitive;
  if (node.kind == "is") add(uses.exposed, node.inputs);
  if (primitive.has_effects && node.kind != "defined" && node.kind != "raise") {
    return hand_over(node, uses);
  }
  if (node.kind == "raise") add(uses.exposed, node.inputs);
  if (primitive.gives == Gives::NO_TENSOR || primitive.tensor_op || node.kind == "tensor.literal") {
    return;
  }
  for (const ValueId output : node.outputs) {
    for (const ValueId input : node.inputs) connect(input, output);
  }
}

// For a node of which nothing is known, but that it changes no tensor's shape or dtype.
void Aliases::hand_over(const Node& node, Uses& uses) {
  add(uses.exposed, node.inputs);
  add(uses.handed_over, node.inputs);
  add(uses.handed_over, node.outputs);
  if (node.kind != "tensor.set_stop_gradient") uses.written.push_back(uses.outside);
}

void Aliases::connect(ValueId source, ValueId view) {
  if (holds_no_tensor_[source] || holds_no_tensor_[view]) return;
  sources_[view].push_back(source);
  views_[source].push_back(view);
}

// Two values may share memory if both may come from one.
std::vector<bool> Aliases::sharing_with(std::vector<ValueId> values) const {
  follow(sources_, values);
  return follow(views_, values);
}

}  // namespace oarlock::graph
