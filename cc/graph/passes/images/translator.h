// Turns consecutive nodes into the steps of a network.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "cc/graph/ir.h"
#include "cc/graph/passes/images/network.h"

namespace oarlock::graph::images {

class Translator {
 public:
  // `uses` counts those of each value in the whole graph.
  Translator(const Graph& graph, const std::vector<int>& uses, OpTable table)
      : graph_(graph), uses_(uses), table_(table) {}

  // Translates the first node, or the first two if they are a list and its `concat`. Returns how
  // many that was, or 0, with nothing changed, if they have no steps.
  size_t take(std::span<const Node> nodes);

  bool makes(ValueId value) const { return tensors_.contains(value); }

  // The values that the steps read from outside.
  const std::vector<ValueId>& inputs() const { return inputs_; }
  // The translator is of no use afterwards.
  Network finish(const std::vector<ValueId>& outputs);

 private:
  bool take_op(const Node& node);
  bool take_chain(const Node& node);
  bool take_concatenation(const Node& list, const Node& concat);
  bool take_in_place(const Node& node);
  std::optional<Pooling> pooling_of(const Node& node) const;
  std::optional<Formula> formula_of(const OpInfo& op, const Node& node) const;

  Value attribute(const Node& node, size_t index) const;
  Id id_of(ValueId value);
  Id add_step(decltype(Step::work) work, std::span<const ValueId> operands);
  void define(ValueId value, Id id);

  const Graph& graph_;
  const std::vector<int>& uses_;
  OpTable table_;
  Network network_;
  std::vector<ValueId> inputs_;
  std::unordered_map<ValueId, Id> input_ids_;
  // Several values may be one tensor, whose contents an in-place op replaces.
  std::unordered_map<ValueId, size_t> tensors_;
  std::vector<Id> contents_;
};

}  // namespace oarlock::graph::images
