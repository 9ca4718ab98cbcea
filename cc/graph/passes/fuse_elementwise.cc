#include <algorithm>
#include <numeric>

#include "cc/core/dispatch.h"
#include "cc/graph/executor/bound_op.h"
#include "cc/graph/passes/elementwise_kernel.h"
#include "cc/graph/passes/passes.h"

namespace oarlock::graph {
namespace {

// Only neighbours are joined, so no op is ever moved past a write.
class Fuser {
 public:
  explicit Fuser(Graph& graph) : graph_(graph), uses_(count_uses(graph)) {}

  void fuse(Block& block) {
    std::vector<Node> kept, run;
    for (Node& node : block.nodes) {
      const bool fusable = is_fusable(node);
      if (!run.empty() && (!fusable || node.record != run[0].record ||
                           run.size() == ElementwiseKernel::kMaxStages)) {
        fuse_run(std::exchange(run, {}), kept);
      }
      if (node.form != Form::FUSED || node.kind == kFusedRows) {
        for (Block& nested : node.blocks) fuse(nested);
      }
      (fusable ? run : kept).push_back(std::move(node));
    }
    fuse_run(std::move(run), kept);
    block.nodes = std::move(kept);
  }

 private:
  static bool is_attribute(const Node& node, size_t index) {
    return node.op->arguments[index].type != ArgumentType::TENSOR;
  }

  bool is_fusable(const Node& node) const {
    return node.form == Form::OP && node.op->find_loop && keeps_dtype(node, DType::FLOAT32) &&
           keeps_dtype(node, DType::FLOAT64);
  }

  // The kernel skips the op's checks, so attributes must be constants that pass them.
  bool keeps_dtype(const Node& node, DType dtype) const {
    Value arguments[ElementwiseKernel::kMaxArguments], result;
    const Value* pointers[ElementwiseKernel::kMaxArguments];
    try {
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        pointers[i] = &arguments[i];
        const Datum* constant = graph_.constant(node.inputs[i]);
        if (!is_attribute(node, i)) {
          arguments[i] = Tensor::placeholder({{}, dtype}, Device::cpu());
        } else if (constant && !holds_tensor(*constant)) {
          arguments[i] = to_argument(*constant, node.op->arguments[i]);
        } else {
          return false;
        }
      }
      const ShapeOnlyGuard guard;
      node.op->call(pointers, &result);
      return unbox_tensor(result).dtype() == dtype;
    } catch (const Error&) {
      return false;
    }
  }

  // Ops that do not feed one another are likely to differ in shape, so each chain is fused apart.
  void fuse_run(std::vector<Node> run, std::vector<Node>& kept) {
    std::vector<size_t> chain_of(run.size());
    std::iota(chain_of.begin(), chain_of.end(), 0);
    for (size_t user = 0; user < run.size(); ++user) {
      for (size_t maker = 0; maker < user; ++maker) {
        if (std::ranges::count(run[user].inputs, run[maker].outputs[0])) {
          std::ranges::replace(chain_of, size_t{chain_of[maker]}, user);
        }
      }
    }
    for (size_t chain = 0; chain < run.size(); ++chain) {
      std::vector<Node> nodes;
      for (size_t i = 0; i <= chain; ++i) {
        if (chain_of[i] == chain) nodes.push_back(std::move(run[i]));
      }
      if (!nodes.empty()) kept.push_back(fuse_chain(std::move(nodes)));
    }
  }

  Node fuse_chain(std::vector<Node> nodes) {
    std::vector<ValueId> made, inputs, outputs;
    for (Node& node : nodes) {
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        ValueId& input = node.inputs[i];
        if (is_attribute(node, i)) {
          const Value attribute = to_argument(*graph_.constant(input), node.op->arguments[i]);
          input = graph_.add_constant(Datum::from_value(attribute));
        }
        if (!std::ranges::count(made, input) && !std::ranges::count(inputs, input)) {
          inputs.push_back(input);
        }
      }
      made.push_back(node.outputs[0]);
    }

    std::vector<ValueId> all = inputs;
    all.insert(all.end(), made.begin(), made.end());
    std::vector<ElementwiseKernel::Stage> stages;
    for (const Node& node : nodes) {
      ElementwiseKernel::Stage& stage = stages.emplace_back();
      stage.op = node.op;
      for (const ValueId input : node.inputs) {
        stage.arguments.push_back(std::ranges::find(all, input) - all.begin());
      }
      int uses_outside = uses_[node.outputs[0]];
      for (const Node& user : nodes)
        uses_outside -= std::ranges::count(user.inputs, node.outputs[0]);
      if (uses_outside > 0 || &node == &nodes.back()) {
        stage.output = static_cast<int>(outputs.size());
        outputs.push_back(node.outputs[0]);
      }
    }
    auto kernel = std::make_shared<ElementwiseKernel>(inputs.size(), stages);
    return make_fused_node("fused.elementwise", std::move(nodes), std::move(inputs), outputs,
                           std::move(kernel), graph_);
  }

  Graph& graph_;
  std::vector<int> uses_;
};

}  // namespace

void fuse_elementwise(Graph& graph) { Fuser(graph).fuse(graph.main); }

}  // namespace oarlock::graph
