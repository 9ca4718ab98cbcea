// Which values of a graph may share memory, and what may happen to that memory.
//
// A list counts as the tensors in it. The answers hold for the whole graph, whatever the order of
// its nodes, and they err towards "may". Inputs and captured tensors may all share memory.
#pragma once

#include <vector>

#include "cc/graph/ir.h"

namespace oarlock::graph {

// Of a resolved graph. Ask only about the values that it had then.
class Aliases {
 public:
  explicit Aliases(const Graph& graph);

  bool may_share(ValueId a, ValueId b) const { return sharing_with({a})[b]; }  // Walks the graph.
  // Whether others can reach it during the run: an input, a captured tensor, or one that Python
  // had.
  bool is_outside(ValueId value) const { return outside_[value]; }
  // Whether a run may write to it, through any view. Between runs, anyone may write what is
  // outside.
  bool is_written(ValueId value) const { return written_[value]; }
  // Whether it may be returned, handed over, or told apart from an equal tensor by `is`.
  bool is_exposed(ValueId value) const { return exposed_[value]; }
  // Whether an op such as `reshape_` may give it another shape or dtype.
  bool is_rebound(ValueId value) const { return rebound_[value]; }

 private:
  struct Uses;

  void survey(const Node& node, Uses& uses);
  void survey_op(const Node& node, Uses& uses);
  void survey_primitive(const Node& node, Uses& uses);
  static void hand_over(const Node& node, Uses& uses);
  void connect(ValueId source, ValueId view);
  std::vector<bool> sharing_with(std::vector<ValueId> values) const;

  // The last entry stands for all that is outside.
  std::vector<std::vector<ValueId>> sources_, views_;
  std::vector<bool> holds_no_tensor_, outside_, written_, exposed_, rebound_;
};

}  // namespace oarlock::graph
