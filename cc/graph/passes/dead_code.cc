#include "cc/graph/passes/passes.h"

namespace oarlock::graph {
namespace {

// Marks what is needed, starting from results and effects, and sweeps away the rest. This also
// finds a loop's carried value that feeds nothing but itself.
class DeadCode {
 public:
  explicit DeadCode(Graph& graph)
      : graph_(graph), origins_(graph.values.size()), live_(graph.values.size()) {}

  void remove() {
    pending_ = graph_.main.results;
    survey(graph_.main);
    while (!pending_.empty()) {
      const ValueId value = pending_.back();
      pending_.pop_back();
      if (!live_[value]) mark(value);
    }
    sweep(graph_.main);
    for (size_t value = 0; value < live_.size(); ++value) {
      if (!live_[value]) graph_.values[value].constant.reset();
    }
  }

 private:
  struct Origin {
    const Node* node = nullptr;
    size_t index = 0;
  };

  void need(const std::vector<ValueId>& values) {
    pending_.insert(pending_.end(), values.begin(), values.end());
  }

  // Notes where values come from and what effects need. Returns whether the block has any.
  bool survey(const Block& block) {
    bool any_effects = false;
    for (const Node& node : block.nodes) {
      bool effects = has_effects(node);
      for (const Block& nested : node.blocks) effects |= survey(nested);
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        origins_[node.outputs[i]] = {&node, i};
        if (node.form == Form::WHILE) origins_[node.blocks[0].params[i]] = {&node, i};
      }
      if (node.form == Form::WHILE)
        need({node.inputs[0], node.blocks[0].results[0]});
      else if (effects)
        need(node.inputs);
      any_effects |= effects;
    }
    return any_effects;
  }

  void mark(ValueId value) {
    live_[value] = true;
    const auto [node, index] = origins_[value];
    if (!node) return;
    if (node->form == Form::WHILE) {
      need({node->outputs[index], node->inputs[index + 1], node->blocks[0].results[index + 1]});
      return;
    }
    need(node->inputs);
    for (const Block& block : node->blocks) need({block.results[index]});
  }

  void sweep(Block& block) {
    std::vector<Node> kept;
    for (Node& node : block.nodes) {
      bool needed = has_effects(node);
      for (const ValueId output : node.outputs) needed |= live_[output];
      if (!node.blocks.empty()) drop_dead_outputs(node);
      for (Block& nested : node.blocks) {
        sweep(nested);
        needed |= !nested.nodes.empty();
      }
      if (needed) kept.push_back(std::move(node));
    }
    block.nodes = std::move(kept);
  }

  void drop_dead_outputs(Node& node) const {
    const std::vector<ValueId> outputs = node.outputs;
    // Each list ends with one entry for each output; those of a loop may start with a condition.
    const auto filter = [&](std::vector<ValueId>& values) {
      const size_t first = values.size() - outputs.size();
      size_t size = first;
      for (size_t i = 0; i < outputs.size(); ++i) {
        if (live_[outputs[i]]) values[size++] = values[first + i];
      }
      values.resize(size);
    };
    filter(node.outputs);
    for (Block& block : node.blocks) filter(block.results);
    if (node.form == Form::WHILE) {
      filter(node.inputs);
      filter(node.blocks[0].params);
    }
  }

  Graph& graph_;
  std::vector<Origin> origins_;
  std::vector<bool> live_;
  std::vector<ValueId> pending_;
};

}  // namespace

void remove_dead_code(Graph& graph) { DeadCode(graph).remove(); }

}  // namespace oarlock::graph
