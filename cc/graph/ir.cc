#include "cc/graph/ir.h"

#include <algorithm>
#include <set>

#include "cc/graph/primitives.h"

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

ValueId Graph::add_value(std::string name) {
  values.push_back({std::move(name), nullptr});
  return static_cast<ValueId>(values.size() - 1);
}

ValueId Graph::add_constant(Datum datum, std::string name) {
  const ValueId value = add_value(std::move(name));
  values[value].constant = std::make_shared<const Datum>(std::move(datum));
  return value;
}

bool has_effects(const Node& node) {
  if (node.form == Form::PRIMITIVE) return node.primitive->has_effects;
  if (node.form != Form::OP) return node.form == Form::WHILE;  // A loop may never end.
  // An in-place form may write to an intermediate output, which the table does not list.
  return node.op->random || node.kind.ends_with('_') ||
         std::any_of(node.op->outputs.begin(), node.op->outputs.end(),
                     [](const OutputInfo& output) { return output.writes >= 0; });
}

void for_each_node(const Block& block, const std::function<void(const Node&)>& visit) {
  for (const Node& node : block.nodes) {
    visit(node);
    for (const Block& nested : node.blocks) for_each_node(nested, visit);
  }
}

void for_each_use(const Node& node, const std::function<void(ValueId)>& visit) {
  for (const ValueId input : node.inputs) visit(input);
  for (const Block& block : node.blocks) {
    for (const Node& nested : block.nodes) for_each_use(nested, visit);
    for (const ValueId result : block.results) visit(result);
  }
}

std::vector<int> count_uses(const Graph& graph) {
  std::vector<int> uses(graph.values.size());
  for (const Node& node : graph.main.nodes) {
    for_each_use(node, [&](ValueId value) { ++uses[value]; });
  }
  for (const ValueId result : graph.main.results) ++uses[result];
  return uses;
}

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

std::string to_string(const Location& location) {
  return join_message({"File \"", location.file, "\", line ", location.line,
                       location.function.empty() ? "" : ", in ", location.function});
}

void add_location(Error& error, const Location& location) {
  // Assigning through the base class changes the message and keeps the exception's type.
  error = Error(join_message({error.what(), "\n  ", location}));
}

void add_location(Error& error, const Node& node) {
  if (node.location) add_location(error, *node.location);
}

}  // namespace oarlock::graph
