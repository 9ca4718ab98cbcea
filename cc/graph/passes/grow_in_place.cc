// A loop that joins a tensor to the end of what it joined before would copy it all in each round.
// Here the result gets room to spare, and the next round writes only what is new.
#include <algorithm>
#include <string_view>

#include "cc/core/copy.h"
#include "cc/graph/aliases.h"
#include "cc/graph/passes/node_facts.h"
#include "cc/graph/passes/passes.h"

namespace oarlock::graph {
namespace {

// The inputs are the old tensor and its addition.
class GrowingKernel final : public FusedKernel {
 public:
  // Where an earlier axis has several slices, the spare room lies between them, as gaps.
  GrowingKernel(int64_t axis, bool may_have_gaps) : axis_(axis), may_have_gaps_(may_have_gaps) {}

  bool try_run(const Call& call) const override {
    const auto *old = call.input(0).as<Tensor>(), *added = call.input(1).as<Tensor>();
    if (!is_plain(old) || !is_plain(added) || added->numel() == 0) return false;
    const int64_t rank = std::ssize(old->shape()), axis = axis_ < 0 ? axis_ + rank : axis_;
    if (axis < 0 || axis >= rank || added->rank() != old->rank()) return false;
    Shape shape = added->shape();
    const int64_t length = shape[axis] = old->shape()[axis];
    if (shape != old->shape() || added->dtype() != old->dtype()) return false;
    shape[axis] += added->shape()[axis];
    const bool has_gaps = numel_of(Shape(shape.begin(), shape.begin() + axis)) > 1;
    if (has_gaps && !may_have_gaps_) return false;

    const auto strides_for = [&](int64_t capacity) {
      Shape whole = shape;
      if (has_gaps) whole[axis] = capacity;
      return contiguous_strides(whole);
    };
    const size_t slice_bytes = added->nbytes() / added->shape()[axis];
    int64_t capacity = old->storage().bytes() / slice_bytes;
    const bool is_unseen = call.inputs[0].last_use && old->use_count() == 1 &&
                           !old->autograd_state() && old->storage().is_unshared();
    const bool extends =
        is_unseen && capacity >= shape[axis] && old->offset() == 0 &&
        (has_gaps ? old->strides() == strides_for(capacity) : old->is_contiguous());
    if (!extends) capacity = 2 * shape[axis];
    const Tensor grown = Tensor::from_storage(
        extends ? old->storage() : Storage::allocate(capacity * slice_bytes, Device::cpu()),
        old->dtype(), shape, strides_for(capacity));
    if (!extends) copy_into(grown.as_strided(old->shape(), grown.strides(), 0), *old);
    copy_into(grown.as_strided(added->shape(), grown.strides(), length * grown.strides()[axis]),
              *added);
    call.output() = grown;
    return true;
  }

 private:
  static bool is_plain(const Tensor* x) { return x && x->storage() && x->device().is_cpu(); }

  int64_t axis_;
  bool may_have_gaps_;
};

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
      const auto kernel = in_loop && !kept.empty() ? kernel_for(kept.back(), node) : nullptr;
      if (kernel) {
        const Node& pair = kept.back();
        kept.back() =
            make_fused_node("fused.grow", {pair, node}, pair.inputs, node.outputs, kernel, graph_);
      } else {
        kept.push_back(std::move(node));
      }
    }
    block.nodes = std::move(kept);
  }

 private:
  std::shared_ptr<GrowingKernel> kernel_for(const Node& pair, const Node& join) const {
    if (join.kind != "concat" || pair.kind != "list.make" || pair.inputs.size() != 2 ||
        join.inputs[0] != pair.outputs[0] || uses_[pair.outputs[0]] != 1) {
      return nullptr;
    }
    const std::optional<Value> axis = constant_argument(join, graph_, 1);
    const ValueId grown = join.outputs[0];
    if (!axis || !aliases_.may_share(grown, pair.inputs[0])) return nullptr;
    // Gaps decide whether `reshape` copies, which shows if either side is written to or given away.
    const bool shows_gaps =
        reads_strides_ || aliases_.is_written(grown) || aliases_.is_exposed(grown);
    return std::make_shared<GrowingKernel>(unbox_scalar(*axis).to<int64_t>(), !shows_gaps);
  }

  Graph& graph_;
  Aliases aliases_;
  bool reads_strides_;
  std::vector<int> uses_;
};

}  // namespace

void grow_in_place(Graph& graph) { Grower(graph).rewrite(graph.main, /*in_loop=*/false); }

}  // namespace oarlock::graph
