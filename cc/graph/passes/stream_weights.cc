// Finds the products with large weights, and joins those that follow one another on one input.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cc/graph/aliases.h"
#include "cc/graph/passes/node_facts.h"
#include "cc/graph/passes/passes.h"
#include "cc/graph/passes/streaming_kernel.h"
#include "cc/graph/types.h"

namespace oarlock::graph {
namespace {

// A smaller weight is likely to stay in the cache.
constexpr int64_t kFewestElements = 1 << 15;
// Packed weights are copies, and a program whose copies would take more makes none.
constexpr int64_t kMostPackedBytes = 256 << 20;
// A narrower weight would be packed with much padding. A deeper one needs its sums taken in blocks.
constexpr int64_t kFewestPackedColumns = 64;
constexpr int64_t kMostPackedDepth = 4096;

struct Match {
  ValueId weight, scale, bias;
  int64_t depth = 0;
  StreamingKernel::Member member;
};

// Layers that are to run where the first of them stands.
struct Group {
  size_t position;
  std::vector<Node> nodes;
  std::vector<Match> matches;
};

class Streamer {
 public:
  Streamer(Graph& graph, const Environment& environment, bool trains)
      : graph_(graph),
        none_(graph.add_constant(Datum())),
        types_(graph),
        aliases_(graph),
        trains_(trains) {
    int64_t packed_bytes = 0;
    bool decodes = false;  // Then it has many rows only once, for its prompt.
    std::vector<bool> counted(graph.values.size());
    for_each_node(graph.main, [&](const Node& node) {
      decodes |= node.kind == kFusedGrow;
      const std::optional<Match> found = match(node);
      if (!found || !found->member.may_pack || counted[found->weight]) return;
      counted[found->weight] = true;
      packed_bytes += numel_of(types_[found->weight].shape()) * int{sizeof(float)};
    });
    packs_ = !spares_memory(environment) && !decodes && packed_bytes <= kMostPackedBytes;
  }

  void rewrite(Block& block) {
    std::vector<Node> kept;
    std::vector<Group> groups;
    bool is_open = false;  // Nothing has been written since the last group.
    for (Node& node : block.nodes) {
      const std::optional<Match> found = match(node);
      if (!found) {
        is_open = is_open && !may_write(node);
        if (node.form != Form::FUSED) {
          for (Block& nested : node.blocks) rewrite(nested);
        }
        kept.push_back(std::move(node));
        continue;
      }
      if (!is_open || !may_join(groups.back(), node, *found)) {
        groups.push_back({kept.size()});
        kept.emplace_back();
      }
      groups.back().nodes.push_back(std::move(node));
      groups.back().matches.push_back(*found);
      is_open = true;
    }
    for (Group& group : groups) kept[group.position] = fuse(group);
    block.nodes = std::move(kept);
  }

 private:
  // Such a value can be read anywhere, so its reader may be moved.
  bool is_given(ValueId value) const {
    return graph_.constant(value) || std::ranges::count(graph_.main.params, value);
  }
  bool is_absent(ValueId value) const {
    return graph_.constant(value) && graph_.constant(value)->is_none();
  }
  bool is_none_or_floats(ValueId value, const Shape& shape) const {
    const Type& type = types_[value];
    return is_absent(value) || (is_given(value) && type.is_tensor() && type.on_cpu &&
                                type.dtype == DType::FLOAT32 && type.shape() == shape);
  }

  // What the node computes, whatever its operands are.
  std::optional<Match> read(const Node& node) const {
    if (node.kind == "oarlock.quantized_linear") {
      return Match{.weight = node.inputs[1],
                   .scale = node.inputs[2],
                   .bias = node.inputs[3],
                   .member = {.is_transposed = true, .is_quantized = true}};
    }
    if (node.kind == "matmul") {
      const auto left = constant_argument(node, graph_, 2),
                 right = constant_argument(node, graph_, 3);
      if (!left || !right || unbox_scalar(*left).to<bool>()) return std::nullopt;
      // Its right operand is as likely to be new at each call, so it is not packed.
      return Match{.weight = node.inputs[1],
                   .scale = none_,
                   .bias = none_,
                   .member = {.is_transposed = unbox_scalar(*right).to<bool>()}};
    }
    if (node.kind != "linear" && node.kind != "fused.linear") return std::nullopt;
    Match found{.weight = node.inputs[1],
                .scale = none_,
                .bias = node.inputs[2],
                .member = {.may_pack = true}};
    if (node.kind == "linear") return found;
    const std::string& activation = *graph_.constant(node.inputs[3])->as<std::string>();
    if (activation == "none") return found;
    found.member.activation = {node.blocks[0].nodes.back().op->find_loop(DType::FLOAT32),
                               activation == "gelu_tanh" ? 1.0f : 0.0f};
    return found;
  }

  std::optional<Match> match(const Node& node) const {
    std::optional<Match> found = trains_ && node.record != false ? std::nullopt : read(node);
    if (!found || !is_given(found->weight)) return std::nullopt;
    const Type &weight = types_[found->weight], &x = types_[node.inputs[0]];
    if (!weight.is_tensor() || !weight.on_cpu || weight.sizes->size() != 2 ||
        (x.is_tensor() && x.dtype != DType::FLOAT32)) {
      return std::nullopt;
    }
    StreamingKernel::Member& member = found->member;
    const Shape shape = weight.shape();
    const int64_t columns = shape[member.is_transposed ? 0 : 1];
    if (!is_known(shape) || numel_of(shape) < kFewestElements ||
        (!member.is_quantized && weight.dtype != DType::FLOAT32) ||
        !is_none_or_floats(found->scale, {columns, 1}) ||
        !is_none_or_floats(found->bias, {columns})) {
      return std::nullopt;
    }
    found->depth = shape[member.is_transposed ? 1 : 0];
    member.may_pack &= packs_ && columns >= kFewestPackedColumns &&
                       found->depth <= kMostPackedDepth && !aliases_.is_written(found->weight);
    return found;
  }

  // With the same depth it can fail only if the first does, so no error comes earlier.
  static bool may_join(const Group& group, const Node& node, const Match& found) {
    const Node& first = group.nodes[0];
    return group.nodes.size() < StreamingKernel::kMostLayers && node.inputs[0] == first.inputs[0] &&
           node.record == first.record && found.depth == group.matches[0].depth &&
           found.member.may_pack == group.matches[0].member.may_pack;
  }

  Node fuse(Group& group) {
    std::vector<ValueId> inputs = {group.nodes[0].inputs[0]}, outputs;
    std::vector<StreamingKernel::Member> members;
    for (const Match& each : group.matches) {
      inputs.insert(inputs.end(), {each.weight, each.scale, each.bias});
      members.push_back(each.member);
    }
    for (const Node& node : group.nodes) outputs.push_back(node.outputs[0]);
    auto kernel = std::make_shared<StreamingKernel>(std::move(members));
    return make_fused_node("fused.streaming", std::move(group.nodes), std::move(inputs), outputs,
                           std::move(kernel), graph_);
  }

  Graph& graph_;
  ValueId none_;
  Types types_;
  Aliases aliases_;
  bool trains_;
  bool packs_ = true;
};

}  // namespace

// Weak, so that a runner can replace it. See runner.bzl.
[[gnu::weak]] void stream_weights(Graph& graph, const Environment& environment, bool trains) {
  const auto is_large = [](const ValueInfo& value) {
    const Type* type = value.declared.get();
    return type && type->is_tensor() && type->sizes->size() == 2 && is_known(type->shape()) &&
           numel_of(type->shape()) >= kFewestElements;
  };
  if (std::ranges::none_of(graph.values, is_large)) return;
  Streamer(graph, environment, trains).rewrite(graph.main);
}

}  // namespace oarlock::graph
