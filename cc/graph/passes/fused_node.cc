#include <unordered_map>

#include "cc/graph/passes/passes.h"

namespace oarlock::graph {
namespace {

void rename(Node& node, const std::unordered_map<ValueId, ValueId>& names) {
  const auto rename_all = [&](std::vector<ValueId>& values) {
    for (ValueId& value : values) {
      if (names.contains(value)) value = names.at(value);
    }
  };
  rename_all(node.inputs);
  rename_all(node.outputs);
  for (Block& block : node.blocks) {
    for (Node& nested : block.nodes) rename(nested, names);
    rename_all(block.results);
  }
}

}  // namespace

Node make_fused_node(std::string kind, std::vector<Node> nodes, std::vector<ValueId> inputs,
                     const std::vector<ValueId>& outputs, std::shared_ptr<const FusedKernel> kernel,
                     Graph& graph) {
  Node fused;
  fused.kind = std::move(kind);
  fused.inputs = std::move(inputs);
  fused.outputs = outputs;
  fused.location = nodes.back().location;
  fused.record = nodes.back().record;
  fused.form = Form::FUSED;
  fused.kernel = std::move(kernel);

  // The fused node now defines the outputs, so inside it they need new names.
  Block& block = fused.blocks.emplace_back();
  std::unordered_map<ValueId, ValueId> inner;
  for (const ValueId output : outputs) {
    block.results.push_back(inner[output] = graph.add_value(graph.values[output].name));
  }
  for (Node& node : nodes) {
    node.record.reset();
    rename(node, inner);
  }
  block.nodes = std::move(nodes);
  return fused;
}

}  // namespace oarlock::graph
