#include <algorithm>
#include <unordered_map>

#include "cc/graph/executor/plan.h"

namespace oarlock::graph {
namespace {

using Values = std::vector<ValueId>;

// A block frees the values that it defines. A block that runs at most once also inherits those
// whose last use is its node, so that it can free them early, or append to a list without a copy.
class Planner {
 public:
  explicit Planner(const Graph& graph) : graph_(graph), slots_(graph.values.size()) {}

  Slot slot_count() const { return slot_count_; }

  Routine plan(const Block& block, const Values& inherited) {
    const std::vector<Values> dying = lifetimes(block, inherited);
    Routine routine;
    routine.params = allocate(block.params);
    routine.free_at_start = release(dying.front(), inherited);
    for (size_t i = 0; i < block.nodes.size(); ++i) {
      routine.steps.push_back(plan_step(block.nodes[i], dying[i + 1]));
      routine.steps.back().free_after = release(dying[i + 1], inherited);
    }
    routine.results = operands(block.results, dying.back());
    routine.free_at_end = release(dying.back(), inherited);
    return routine;
  }

 private:
  // The values that are dead at the start, after each node, and at the end. Each list is sorted.
  static std::vector<Values> lifetimes(const Block& block, const Values& inherited) {
    std::unordered_map<ValueId, size_t> last_needed;
    size_t moment = 0;
    const auto use = [&](ValueId value) {
      if (const auto own = last_needed.find(value); own != last_needed.end()) own->second = moment;
    };
    for (const ValueId value : inherited) last_needed[value] = moment;
    for (const ValueId value : block.params) last_needed[value] = moment;
    for (const Node& node : block.nodes) {
      ++moment;
      for_each_use(node, use);
      for (const ValueId value : node.outputs) last_needed[value] = moment;
    }
    ++moment;
    for (const ValueId value : block.results) use(value);

    std::vector<Values> dying(moment + 1);
    for (const auto& [value, last] : last_needed) dying[last].push_back(value);
    for (Values& values : dying) std::ranges::sort(values);
    return dying;
  }

  Step plan_step(const Node& node, const Values& dying) {
    Step step;
    step.node = &node;
    step.outputs = allocate(node.outputs);
    Values spent = without(dying, node.outputs);
    if (node.form == Form::WHILE) {
      Values used_in_body = node.blocks[0].results;
      for (const Node& nested : node.blocks[0].nodes) {
        for_each_use(nested, [&](ValueId value) { used_in_body.push_back(value); });
      }
      spent = without(spent, std::move(used_in_body));
    }
    step.inputs = operands(node.inputs, spent);
    for (const Block& block : node.blocks) {
      step.routines.push_back(plan(block, node.form == Form::WHILE ? Values() : spent));
    }
    if (node.op) step.op = BoundOp(*node.op, step.inputs);
    return step;
  }

  static Values without(const Values& sorted, Values unwanted) {
    std::ranges::sort(unwanted);
    Values rest;
    std::ranges::set_difference(sorted, unwanted, std::back_inserter(rest));
    return rest;
  }

  std::vector<Operand> operands(const Values& values, const Values& dying) const {
    Values sorted = values;
    std::ranges::sort(sorted);
    std::vector<Operand> operands;
    for (const ValueId value : values) {
      const bool last_use = std::ranges::binary_search(dying, value) &&
                            std::ranges::equal_range(sorted, value).size() == 1;
      operands.push_back({graph_.constant(value), slots_[value], last_use});
    }
    return operands;
  }

  std::vector<Slot> allocate(const Values& values) {
    std::vector<Slot> slots;
    for (const ValueId value : values) {
      if (free_slots_.empty()) free_slots_.push_back(slot_count_++);
      slots.push_back(slots_[value] = free_slots_.back());
      free_slots_.pop_back();
    }
    return slots;
  }

  // An inherited value keeps its slot for the sake of the other branch.
  std::vector<Slot> release(const Values& values, const Values& inherited) {
    std::vector<Slot> slots;
    for (const ValueId value : values) {
      slots.push_back(slots_[value]);
      if (!std::ranges::binary_search(inherited, value)) free_slots_.push_back(slots_[value]);
    }
    return slots;
  }

  const Graph& graph_;
  std::vector<Slot> slots_;  // By value.
  std::vector<Slot> free_slots_;
  Slot slot_count_ = 0;
};

}  // namespace

Plan::Plan(Graph graph) : graph_(std::move(graph)) {
  Planner planner(graph_);
  main_ = planner.plan(graph_.main, {});
  slot_count_ = planner.slot_count();
}

}  // namespace oarlock::graph
