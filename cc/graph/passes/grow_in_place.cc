// Code that joins a tensor to the end of what it joined before would copy it all each time. This
// finds such a `concat` in a loop, or between an input and a result of the program.
#include <algorithm>
#include <string_view>

#include "cc/graph/aliases.h"
#include "cc/graph/passes/growing_kernels.h"
#include "cc/graph/passes/node_facts.h"
#include "cc/graph/passes/passes.h"
#include "cc/graph/types.h"

namespace oarlock::graph {
namespace {

// Whether the graph has an op whose values depend on how its input lies in memory.
bool reads_strides(const Graph& graph) {
  constexpr std::string_view kOps[] = {"oarlock.as_strided", "oarlock.reinterpret",
                                       "oarlock.view_dtype"};
  bool found = false;
  for_each_node(graph.main,
                [&](const Node& node) { found |= std::ranges::count(kOps, node.kind) > 0; });
  return found;
}

class Grower {
 public:
  explicit Grower(Graph& graph)
      : graph_(graph),
        aliases_(graph),
        reads_strides_(reads_strides(graph)),
        uses_(count_uses(graph)) {}

  void rewrite(Block& block, bool in_loop) {
    std::vector<Node> kept;
    for (Node& node : block.nodes) {
      for (Block& nested : node.blocks) rewrite(nested, in_loop || node.form == Form::WHILE);
      const auto kernel = kept.empty() ? nullptr : kernel_for(kept.back(), node, in_loop);
      if (kernel) {
        const Node& pair = kept.back();
        kept.back() =
            make_fused_node(kFusedGrow, {pair, node}, pair.inputs, node.outputs, kernel, graph_);
      } else {
        kept.push_back(std::move(node));
      }
    }
    block.nodes = std::move(kept);
  }

 private:
  std::shared_ptr<const FusedKernel> kernel_for(const Node& pair, const Node& join,
                                                bool in_loop) const {
    if (join.kind != "concat" || pair.kind != "list.make" || pair.inputs.size() != 2 ||
        join.inputs[0] != pair.outputs[0] || uses_[pair.outputs[0]] != 1) {
      return nullptr;
    }
    const std::optional<Value> axis = constant_argument(join, graph_, 1);
    const ValueId grown = join.outputs[0];
    if (!axis) return nullptr;
    const auto number = unbox_scalar(*axis).to<int64_t>();
    if (!in_loop) {
      return may_come_back(pair.inputs[0], grown) ? alternating_kernel(number) : nullptr;
    }
    if (!aliases_.may_share(grown, pair.inputs[0])) return nullptr;
    // Gaps decide whether `reshape` copies, which shows if either side is written to or given away.
    const bool shows_gaps =
        reads_strides_ || aliases_.is_written(grown) || aliases_.is_exposed(grown);
    return growing_kernel(number, !shows_gaps);
  }

  // Whether `grown` is returned, and could be `old` in a later call.
  bool may_come_back(ValueId old, ValueId grown) const {
    const Type* declared = graph_.values[old].declared.get();
    return std::ranges::count(graph_.main.params, old) &&
           std::ranges::count(graph_.main.results, grown) && declared && declared->is_tensor() &&
           !is_known(declared->shape());
  }

  Graph& graph_;
  Aliases aliases_;
  bool reads_strides_;
  std::vector<int> uses_;
};

}  // namespace

void grow_in_place(Graph& graph) { Grower(graph).rewrite(graph.main, /*in_loop=*/false); }

}  // namespace oarlock::graph
