// A graph in the form in which it runs: values have slots, which are emptied at their last use.
#pragma once

#include <vector>

#include "cc/graph/executor/bound_op.h"
#include "cc/graph/ir.h"

namespace oarlock::graph {

struct Step;

// A block's form. Whoever runs it takes the results, and then empties `free_at_end`.
struct Routine {
  std::vector<Slot> params;
  std::vector<Slot> free_at_start;
  std::vector<Step> steps;
  std::vector<Operand> results;
  std::vector<Slot> free_at_end;
};

// A node's form.
struct Step {
  const Node* node;
  std::vector<Operand> inputs;
  std::vector<Slot> outputs;
  std::vector<Slot> free_after;
  std::vector<Routine> routines;
  BoundOp op;
};

class Plan {
 public:
  explicit Plan(Graph graph);  // The graph must be resolved.
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const Graph& graph() const { return graph_; }

  // If it throws, `failed` is the node that was running.
  std::vector<Datum> run(std::span<Datum> inputs, const Environment& environment,
                         const Node*& failed) const;

 private:
  Graph graph_;  // The steps point into it.
  Routine main_;
  Slot slot_count_ = 0;
};

}  // namespace oarlock::graph
