#include "cc/graph/ir.h"

#include <algorithm>

#include "cc/graph/executor/primitives.h"

namespace oarlock::graph {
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
  return node.op->random || node.op->side_effects || node.kind.ends_with('_') ||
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
