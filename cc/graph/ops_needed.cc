// Which ops a runner must hold for a graph. Arithmetic needs one only if a tensor may reach it.
#include <set>

#include "cc/graph/executor/primitives.h"
#include "cc/graph/ir.h"

namespace oarlock::graph {
namespace {

// Finds the values that may be, or hold, a tensor.
class TensorFlow {
 public:
  explicit TensorFlow(const Graph& graph)
      : successors_(graph.values.size()), reached_(graph.values.size()) {
    pending_ = graph.main.params;
    for (ValueId value = 0; value < std::ssize(graph.values); ++value) {
      if (graph.constant(value) && holds_tensor(*graph.constant(value))) pending_.push_back(value);
    }
    for_each_node(graph.main, [&](const Node& node) { connect(node); });
    while (!pending_.empty()) {
      const ValueId value = pending_.back();
      pending_.pop_back();
      if (reached_[value]) continue;
      reached_[value] = true;
      pending_.insert(pending_.end(), successors_[value].begin(), successors_[value].end());
    }
  }

  bool may_be_tensor(ValueId value) const { return reached_[value]; }

 private:
  void connect(const Node& node) {
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const ValueId output = node.outputs[i];
      if (node.form == Form::WHILE) {
        const Block& body = node.blocks[0];
        successors_[node.inputs[i + 1]].push_back(output);
        successors_[body.results[i + 1]].push_back(output);
        successors_[output].push_back(body.params[i]);
      } else if (!node.blocks.empty()) {
        for (const Block& block : node.blocks) successors_[block.results[i]].push_back(output);
      } else if (node.form == Form::OP || node.primitive->gives == Gives::ANYTHING) {
        pending_.push_back(output);
      } else if (node.primitive->gives == Gives::LIKE_INPUTS) {
        for (const ValueId input : node.inputs) successors_[input].push_back(output);
      }
    }
  }

  std::vector<std::vector<ValueId>> successors_;
  std::vector<bool> reached_;
  std::vector<ValueId> pending_;
};

}  // namespace

std::vector<std::string> ops_needed(const Graph& graph) {
  const TensorFlow flow(graph);
  std::set<std::string> names;
  for_each_node(graph.main, [&](const Node& node) {
    if (node.form == Form::OP) names.insert(node.kind);
    if (node.form != Form::PRIMITIVE || !node.primitive->tensor_op) return;
    for (const ValueId input : node.inputs) {
      if (flow.may_be_tensor(input)) names.insert(node.primitive->tensor_op);
    }
  });
  return {names.begin(), names.end()};
}

}  // namespace oarlock::graph
