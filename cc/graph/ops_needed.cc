// Which ops a runner must hold for a graph. Arithmetic needs one only if a tensor may reach it.
#include <set>

#include "cc/graph/executor/primitives.h"
#include "cc/graph/types.h"

namespace oarlock::graph {

std::vector<std::string> ops_needed(const Graph& graph) {
  const Types types(graph);
  std::set<std::string> names;
  for_each_node(graph.main, [&](const Node& node) {
    if (node.form == Form::OP) names.insert(node.kind);
    if (node.form != Form::PRIMITIVE || !node.primitive->tensor_op) return;
    for (const ValueId input : node.inputs) {
      if (types[input].may_hold_tensor()) names.insert(node.primitive->tensor_op);
    }
  });
  return {names.begin(), names.end()};
}

}  // namespace oarlock::graph
