#include <unordered_map>

#include "cc/graph/passes/node_facts.h"
#include "cc/graph/passes/passes.h"
#include "cc/graph/types.h"

namespace oarlock::graph {
namespace {

constexpr const char* kWidenedWeight = "oarlock.widened_weight";

bool widens(const Node& node) {
  return node.kind == kWidenedWeight || node.kind == "oarlock.dequantize";
}

// A widened matrix, or its transpose, which nothing has written to or under since.
struct Widened {
  ValueId weight;
  ValueId scale;
  bool transposed = false;
};
using WidenedValues = std::unordered_map<ValueId, Widened>;

class Rewriter {
 public:
  Rewriter(Graph& graph, const OpInfo& op)
      : graph_(graph), op_(op), types_(graph), uses_(count_uses(graph)) {}

  void rewrite(Block& block, WidenedValues widened) {
    std::vector<Node> kept;
    for (Node& node : block.nodes) {
      if (!widened.empty() && may_write(node)) widened.clear();
      for (Block& nested : node.blocks) rewrite(nested, widened);
      const auto input = [&](size_t index) {
        const auto found =
            index < node.inputs.size() ? widened.find(node.inputs[index]) : widened.end();
        return found == widened.end() ? nullptr : &found->second;
      };
      if (widens(node)) {
        // The rows that an embedding has looked up may have any rank.
        const Type& stored = types_[node.inputs[0]];
        const bool straight = node.kind != kWidenedWeight || flag_is(node, 3, false);
        if (stored.is_tensor() && stored.sizes->size() == 2 &&
            (straight || flag_is(node, 3, true))) {
          widened[node.outputs[0]] = {node.inputs[0], node.inputs[1], !straight};
        }
      } else if (const Widened* right = input(1)) {
        rewrite_product(node, *right);
      } else if (const Widened* source = input(0)) {
        // This keeps alive a weight of which only the shape or the dtype was asked.
        if (node.kind == "defined" && uses_[node.outputs[0]] == 0) continue;
        if (const auto order = axis_order(node, graph_, 2)) {
          const bool swaps = (*order)[0] == 1;
          widened[node.outputs[0]] = {source->weight, source->scale, source->transposed != swaps};
        }
      }
      kept.push_back(std::move(node));
    }
    block.nodes = std::move(kept);
  }

 private:
  bool flag_is(const Node& node, size_t index, bool expected) const {
    const std::optional<Value> flag = constant_argument(node, graph_, index);
    return flag && unbox_scalar(*flag).to<bool>() == expected;
  }

  void rewrite_product(Node& node, const Widened& right) {
    const bool is_linear = node.kind == "linear";
    const bool fits = node.kind == "matmul"
                          ? flag_is(node, 2, false) && flag_is(node, 3, !right.transposed)
                          : (is_linear || node.kind == "oarlock.mm") && right.transposed;
    if (!fits) return;
    const ValueId bias = is_linear ? node.inputs[2] : graph_.add_constant(Datum());
    node.inputs = {node.inputs[0], right.weight, right.scale, bias};
    node.kind = op_.name;
    node.op = &op_;
  }

  Graph& graph_;
  const OpInfo& op_;
  Types types_;
  std::vector<int> uses_;
};

}  // namespace

void multiply_by_quantized_weights(Graph& graph, OpTable table) {
  bool dequantizes = false;
  for_each_node(graph.main, [&](const Node& node) { dequantizes |= widens(node); });
  const OpInfo* op = find_op(table, "oarlock.quantized_linear");
  if (op && dequantizes) Rewriter(graph, *op).rewrite(graph.main, {});
}

}  // namespace oarlock::graph
