#include <algorithm>
#include <iterator>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cc/graph/executor/bound_op.h"
#include "cc/graph/passes/images/translator.h"
#include "cc/graph/passes/passes.h"
#include "cc/graph/types.h"

namespace oarlock::graph {
namespace {

// Whether the node could as well run earlier, like the one that reshapes a bias.
bool is_trivial(const Node& node) {
  const bool is_view =
      node.form == Form::OP && node.outputs.size() == 1 && node.op->outputs[0].views >= 0;
  return (is_view || node.form == Form::PRIMITIVE) && !has_effects(node);
}

// The largest of only padding is the lowest float. Whether a later sum of that overflows depends on
// the order of its terms and on what is folded into it, so only the ops give eager's result.
bool may_pool_only_padding(const Graph& graph, const Node& node) {
  if (node.kind != "max_pool2d") return false;
  const auto sizes = [&](size_t index) -> std::optional<IntArray> {
    const Datum* constant = graph.constant(node.inputs[index]);
    if (!constant || holds_tensor(*constant)) return std::nullopt;
    return unbox_int_array(to_argument(*constant, node.op->arguments[index]));
  };
  const auto is_overpadded = [](const WindowAxis& axis) {
    return std::max(axis.pad_before, axis.pad_after) >= axis.kernel;
  };
  try {
    const std::optional<IntArray> padding = sizes(3);
    if (!padding) return true;
    const IntArray least_kernel = sizes(1).value_or(IntArray{1});
    const Windows windows = pooling_windows(Shape(images::kRank, kUnknownDim), least_kernel, {1},
                                            *padding, /*ceil_mode=*/false, /*same=*/false);
    return is_overpadded(windows.rows) || is_overpadded(windows.columns);
  } catch (const Error&) {
    return false;  // The op refuses these attributes too.
  }
}

class Fuser {
 public:
  Fuser(Graph& graph, OpTable table)
      : graph_(graph), table_(table), uses_(count_uses(graph)), types_(graph) {}

  void fuse(Block& block) {
    std::vector<Node> kept;
    for (std::span<Node> rest = block.nodes; !rest.empty();) {
      if (const size_t taken = rest[0].kind == "conv2d" ? fuse_network(rest, kept) : 0) {
        rest = rest.subspan(taken);
        continue;
      }
      if (rest[0].form != Form::FUSED) {
        for (Block& nested : rest[0].blocks) fuse(nested);
      }
      kept.push_back(std::move(rest[0]));
      rest = rest.subspan(1);
    }
    block.nodes = std::move(kept);
  }

 private:
  // Moves the longest network that `nodes` start with to `kept`. Returns how many nodes it spans.
  size_t fuse_network(std::span<Node> nodes, std::vector<Node>& kept) {
    images::Translator translator(graph_, uses_, table_);
    const auto is_made = [&](ValueId value) { return translator.makes(value); };
    std::vector<bool> is_member;
    for (size_t next = 0; next < nodes.size();) {
      const Node& node = nodes[next];
      const bool continues = std::ranges::any_of(node.inputs, is_made);
      if (!continues && is_trivial(node)) {
        ++next;
        continue;
      }
      if (!(continues || node.kind == "conv2d") || node.record != nodes[0].record) break;
      if (!std::ranges::all_of(node.inputs, [&](ValueId input) { return may_suit(input); })) break;
      const size_t taken = translator.take(nodes.subspan(next));
      if (taken == 0) break;
      is_member.resize(next, false);
      is_member.resize(next += taken, true);
    }
    if (is_member.empty()) return 0;

    std::vector<Node> members;
    for (size_t i = 0; i < is_member.size(); ++i) {
      (is_member[i] ? members : kept).push_back(std::move(nodes[i]));
    }
    const std::vector<ValueId> outputs = used_elsewhere(members);
    const auto kernel = images::make_kernel(translator.finish(outputs));
    kept.push_back(make_fused_node("fused.convolutions", std::move(members), translator.inputs(),
                                   outputs, kernel, graph_));
    return is_member.size();
  }

  // One tensor that does not would leave the whole network to the ops.
  bool may_suit(ValueId value) const {
    const Type& type = types_[value];
    return !type.is_tensor() ||
           (type.dtype == DType::FLOAT32 && type.sizes->size() <= images::kRank);
  }

  std::vector<ValueId> used_elsewhere(const std::vector<Node>& members) const {
    std::unordered_map<ValueId, int> uses_inside;
    for (const Node& node : members)
      for_each_use(node, [&](ValueId value) { ++uses_inside[value]; });
    std::vector<ValueId> values;
    for (const Node& node : members) {
      std::ranges::copy_if(node.outputs, std::back_inserter(values),
                           [&](ValueId value) { return uses_[value] > uses_inside[value]; });
    }
    return values;
  }

  Graph& graph_;
  OpTable table_;
  std::vector<int> uses_;
  Types types_;
};

}  // namespace

// Weak, so that a runner with no conv2d can replace it and drop its kernels. See runner.bzl.
[[gnu::weak]] void fuse_convolutions(Graph& graph, OpTable table) {
  bool convolves = false, may_overflow = false;
  for_each_node(graph.main, [&](const Node& node) {
    convolves |= node.kind == "conv2d";
    may_overflow |= may_pool_only_padding(graph, node);
  });
  if (convolves && !may_overflow) Fuser(graph, table).fuse(graph.main);
}

}  // namespace oarlock::graph
