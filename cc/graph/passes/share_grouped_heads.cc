// Finds the heads that are repeated only to be read, and moves the repetition into its readers.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "cc/graph/passes/grouped_heads.h"
#include "cc/graph/passes/node_facts.h"
#include "cc/graph/passes/passes.h"

namespace oarlock::graph {
namespace {

constexpr size_t kLongestRepetition = 5;

class Sharer {
 public:
  explicit Sharer(Graph& graph) : graph_(graph), reads_(count_uses(graph)) {
    for_each_node(graph.main, [&](const Node& node) {
      if (node.kind == "tensor.dim") --reads_[node.inputs[0]];
    });
  }

  void rewrite(Block& block) {
    for (Node& node : block.nodes) {
      if (node.form == Form::FUSED) continue;
      for (Block& nested : node.blocks) rewrite(nested);
    }
    expanded_.clear();
    repetitions_.clear();
    moved_.clear();
    for (Node& node : block.nodes) {
      // A repetition copies, so it may not be put off past a write.
      if (!repetitions_.empty() && may_write(node)) repetitions_.clear();
      if (node.form == Form::OP && !fuse_reader(node)) note_repetition(node);
    }
    for (Node& node : block.nodes) {
      if (node.kind != "tensor.dim" || !moved_.contains(node.inputs[0])) continue;
      node = fused("fused.grouped_size", node, {moved_[node.inputs[0]]}, grouped_size_kernel);
      node.record = false;
    }
  }

 private:
  // The nodes that have made `value`, if one node alone reads its elements.
  const Repetition* repetition_of(ValueId value) const {
    const auto found = repetitions_.find(value);
    return found != repetitions_.end() && reads_[value] == 1 ? &found->second : nullptr;
  }
  static bool awaits_merging(const Repetition& nodes) { return nodes.back().kind == "tile"; }

  bool begins_repetition(const Node& node) const {
    if (node.kind == "tile") return constant_argument(node, graph_, 1).has_value();
    if (merges(node)) return expanded_.contains(node.inputs[0]);
    if (node.kind != "oarlock.repeat_interleave") return false;
    const auto has_items = [&](size_t index, size_t count) {
      const std::optional<Value> list = constant_argument(node, graph_, index);
      return list && unbox_int_array(*list).size() == count;
    };
    const bool has_one_axis = has_items(2, 1), has_no_output_size = has_items(3, 0);
    return constant_argument(node, graph_, 1) && has_one_axis && has_no_output_size;
  }
  static bool merges(const Node& node) { return node.kind == "reshape" || node.kind == "flatten"; }

  void note_repetition(const Node& node) {
    if (node.kind == "expand" || node.kind == "oarlock.broadcast_to") {
      expanded_.insert(node.outputs[0]);
    } else if (begins_repetition(node)) {
      repetitions_[node.outputs[0]] = {node};
    } else if (const Repetition* before =
                   node.inputs.empty() ? nullptr : repetition_of(node.inputs[0])) {
      const bool goes_on =
          awaits_merging(*before) ? merges(node) : axis_order(node, graph_, 4).has_value();
      if (!goes_on || before->size() == kLongestRepetition) return;
      Repetition nodes = *before;
      nodes.push_back(node);
      repetitions_[node.outputs[0]] = std::move(nodes);
    }
  }

  bool fuse_reader(Node& node) {
    const bool attends =
        node.kind == "oarlock.scaled_dot_product_attention" || node.kind == "fused_attention";
    if ((!attends && node.kind != "matmul") || reads_[node.outputs[0]] == 0) return false;
    std::vector<Repetition> repetitions;
    for (size_t i = 1; i <= (attends ? 2 : 1); ++i) {
      const Repetition* nodes = repetition_of(node.inputs[i]);
      const auto records_alike = [&](const Node& other) { return other.record == node.record; };
      if (!nodes || awaits_merging(*nodes) || !std::ranges::all_of(*nodes, records_alike)) {
        return false;
      }
      repetitions.push_back(*nodes);
    }
    // Fewer key heads than query heads must be allowed, and the left operand's rows stacked.
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const std::string_view name = node.op->arguments[i].name;
      if (name != "enable_gqa" && name != "transpose_x") continue;
      const std::optional<Value> flag = constant_argument(node, graph_, i);
      if (!flag || unbox_scalar(*flag).to<bool>() != (name == "enable_gqa")) return false;
    }
    for (const Repetition& nodes : repetitions) {
      for (Repetition first = nodes; !first.empty() && !awaits_merging(first); first.pop_back()) {
        moved_[first.back().outputs[0]] = first;
      }
    }
    node = attends ? fused("fused.grouped_attention", node, repetitions, grouped_attention_kernel)
                   : fused("fused.grouped_matmul", node, repetitions, grouped_product_kernel);
    return true;
  }

  // It holds copies of the repetitions. The originals are left to die.
  Node fused(const char* kind, const Node& reader, const std::vector<Repetition>& repetitions,
             std::shared_ptr<const FusedKernel> (*make_kernel)(const GroupedNodes&)) {
    std::vector<Node> nodes;
    for (const Repetition& each : repetitions) nodes.insert(nodes.end(), each.begin(), each.end());
    nodes.push_back(reader);
    std::vector<ValueId> inputs;
    std::unordered_map<ValueId, ValueId> copies;
    for (Node& node : nodes) {
      for (ValueId& input : node.inputs) {
        if (copies.contains(input)) {
          input = copies[input];
        } else if (!std::ranges::count(inputs, input)) {
          inputs.push_back(input);
        }
      }
      if (&node == &nodes.back()) break;
      const ValueId original = node.outputs[0];
      node.outputs[0] = copies[original] = graph_.add_value();
    }
    auto kernel = make_kernel({graph_, inputs, reader, repetitions});
    return make_fused_node(kind, std::move(nodes), inputs, reader.outputs, kernel, graph_);
  }

  Graph& graph_;
  std::vector<int> reads_;  // The uses of each value, but for those of its size.
  // Of the block at hand.
  std::unordered_set<ValueId> expanded_;
  std::unordered_map<ValueId, Repetition> repetitions_;
  std::unordered_map<ValueId, Repetition> moved_;
};

}  // namespace

void share_grouped_heads(Graph& graph) { Sharer(graph).rewrite(graph.main); }

}  // namespace oarlock::graph
