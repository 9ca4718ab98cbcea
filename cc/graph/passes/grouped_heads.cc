#include "cc/graph/passes/grouped_heads.h"

#include <algorithm>
#include <optional>
#include <span>

#include "cc/core/copy.h"
#include "cc/core/dispatch.h"
#include "cc/graph/executor/bound_op.h"
#include "cc/graph/executor/primitives.h"
#include "cc/graph/passes/node_facts.h"

namespace oarlock::graph {
namespace {

// One of the fused nodes, to run by itself with other tensors for its first inputs.
class InnerNode {
 public:
  InnerNode(const Node& node, const GroupedNodes& fused) : primitive_(node.primitive) {
    std::vector<Operand> operands;
    for (const ValueId input : node.inputs) {
      positions_.push_back(std::ranges::find(fused.inputs, input) - fused.inputs.begin());
      operands.push_back({.constant = fused.graph.constant(input)});
    }
    if (!primitive_) op_ = BoundOp(*node.op, operands);
  }

  const Datum& input(const Call& call, size_t index) const { return call.input(positions_[index]); }

  Datum run(const Call& call, std::initializer_list<Datum> first) const {
    Operand operands[kMaxInputs];
    for (size_t i = 0; i < positions_.size(); ++i) {
      operands[i].constant = i < first.size() ? first.begin() + i : &input(call, i);
    }
    Datum output;
    const Slot slot = 0;
    const Call inner{{operands, positions_.size()}, {&slot, 1}, &output, call.environment};
    primitive_ ? primitive_->run(inner) : op_.run(inner);
    return output;
  }

 private:
  static constexpr size_t kMaxInputs = 16;

  std::vector<size_t> positions_;  // Among the inputs of the fused node.
  const Primitive* primitive_;
  BoundOp op_;
};

// Stands for `heads` with each slice along `axis` repeated.
struct Grouped {
  Tensor heads;
  int64_t axis;
  int64_t times;
};

const Tensor* plain_tensor(const Datum& datum, size_t rank) {
  const auto* x = datum.as<Tensor>();
  return x && x->storage() && x->device().is_cpu() && x->rank() == rank && x->numel() > 0 ? x
                                                                                          : nullptr;
}

// A repetition that is not carried out.
class Unrepeated {
 public:
  Unrepeated(const Repetition& nodes, const GroupedNodes& fused) {
    for (const Node& node : nodes) nodes_.emplace_back(node, fused);
    const auto constant = [&](size_t index) {
      return constant_argument(nodes[0], fused.graph, index).value();
    };
    if (nodes[0].kind == "oarlock.repeat_interleave") {
      interleaving_ = {.axis = unbox_int_array(constant(2))[0],
                       .times = unbox_scalar(constant(1)).to<int64_t>()};
    } else if (nodes[0].kind == "tile") {
      tiling_ = unbox_int_array(constant(1));
    }
    for (const Node& node : std::span(nodes).subspan(tiling_ ? 2 : 1)) {
      const IntArray order = axis_order(node, fused.graph, 4).value(), before = order_;
      for (size_t axis = 0; axis < 4; ++axis) order_[axis] = before[order[axis]];
    }
  }

  // The repeated tensor, without its elements.
  Datum placeholder(const Call& call) const { return described(call, nodes_.size()); }

  std::optional<Grouped> find(const Call& call) const {
    const std::optional<Grouped> found = interleaving_ ? interleaved(call) : merged(call);
    if (!found) return std::nullopt;
    Shape shape, strides;
    for (const int64_t axis : order_) {
      shape.push_back(found->heads.shape()[axis]);
      strides.push_back(found->heads.strides()[axis]);
    }
    return Grouped{found->heads.as_strided(shape, strides, found->heads.offset()),
                   std::ranges::find(order_, found->axis) - order_.begin(), found->times};
  }

 private:
  const Datum& source(const Call& call) const { return nodes_[0].input(call, 0); }

  Datum described(const Call& call, size_t node_count) const {
    const ShapeOnlyGuard guard;
    Datum result = source(call);
    for (size_t i = 0; i < node_count; ++i) result = nodes_[i].run(call, {result});
    return result;
  }

  std::optional<Grouped> interleaved(const Call& call) const {
    const Tensor* x = plain_tensor(source(call), 4);
    const int64_t axis = interleaving_->axis;
    if (!x || axis < -4 || axis >= 4 || interleaving_->times < 1) return std::nullopt;
    return Grouped{*x, (axis + 4) % 4, interleaving_->times};
  }

  // Looks for an axis that repeats its elements, and that is merged into the one before it.
  std::optional<Grouped> merged(const Call& call) const {
    const Tensor* x = plain_tensor(source(call), 5);
    if (!x || (tiling_ && tiling_->size() != 5)) return std::nullopt;
    const Datum result = described(call, tiling_ ? 2 : 1);
    for (size_t axis = 0; axis < 4; ++axis) {
      const int64_t copies = tiling_ ? (*tiling_)[axis + 1] : 1;
      const int64_t times = x->shape()[axis + 1] * copies;
      if (times == 1 || (x->shape()[axis + 1] > 1 && x->strides()[axis + 1] != 0)) continue;
      Shape shape, strides;
      for (size_t kept = 0; kept < 5; ++kept) {
        if (kept == axis + 1) continue;
        shape.push_back(x->shape()[kept]);
        strides.push_back(x->strides()[kept]);
      }
      // The sizes agree only if no other axis is tiled.
      Shape repeated = shape;
      repeated[axis] *= times;
      if (repeated != result.tensor().shape()) continue;
      return Grouped{x->as_strided(shape, strides, x->offset()), static_cast<int64_t>(axis), times};
    }
    return std::nullopt;
  }

  std::vector<InnerNode> nodes_;
  std::optional<Grouped> interleaving_;  // Without its tensor.
  std::optional<IntArray> tiling_;
  IntArray order_ = {0, 1, 2, 3};
};

// Attention lets a key head serve a run of the query's heads.
class AttentionKernel final : public FusedKernel {
 public:
  explicit AttentionKernel(const GroupedNodes& fused)
      : attention_(fused.reader, fused),
        key_(fused.repetitions[0], fused),
        value_(fused.repetitions[1], fused) {}

  bool try_run(const Call& call) const override {
    const Tensor* query = plain_tensor(attention_.input(call, 0), 4);
    const std::optional<Grouped> key = key_.find(call), value = value_.find(call);
    const auto fits = [&](const std::optional<Grouped>& x) {
      return x && x->axis == 2 && x->heads.size(2) * x->times == query->size(2);
    };
    if (!query || !fits(key) || !fits(value) || key->times != value->times) return false;
    call.output() = attention_.run(call, {*query, key->heads, value->heads});
    return true;
  }

 private:
  InnerNode attention_;
  Unrepeated key_;
  Unrepeated value_;
};

// The left matrices that meet one right matrix are stacked into a taller one.
class ProductKernel final : public FusedKernel {
 public:
  explicit ProductKernel(const GroupedNodes& fused)
      : product_(fused.reader, fused), right_(fused.repetitions[0], fused) {}

  bool try_run(const Call& call) const override {
    const Tensor* left = plain_tensor(product_.input(call, 0), 4);
    const std::optional<Grouped> right = right_.find(call);
    if (!left || !right || right->axis != 1) return false;
    const int64_t heads = right->heads.size(1), rows = left->size(2);
    if (left->size(1) != heads * right->times) return false;
    const Tensor stacked =
        viewed_as(contiguous(*left), {left->size(0), heads, right->times * rows, left->size(3)});
    const Tensor out = product_.run(call, {stacked, right->heads}).tensor();
    call.output() = viewed_as(out, {out.size(0), left->size(1), rows, out.size(3)});
    return true;
  }

 private:
  static Tensor viewed_as(const Tensor& x, const Shape& shape) {
    return x.as_strided(shape, contiguous_strides(shape), x.offset());
  }

  InnerNode product_;
  Unrepeated right_;
};

class SizeKernel final : public FusedKernel {
 public:
  explicit SizeKernel(const GroupedNodes& fused)
      : size_(fused.reader, fused), tensor_(fused.repetitions[0], fused) {}

  bool try_run(const Call& call) const override {
    call.output() = size_.run(call, {tensor_.placeholder(call)});
    return true;
  }

 private:
  InnerNode size_;
  Unrepeated tensor_;
};

}  // namespace

std::shared_ptr<const FusedKernel> grouped_attention_kernel(const GroupedNodes& nodes) {
  return std::make_shared<AttentionKernel>(nodes);
}
std::shared_ptr<const FusedKernel> grouped_product_kernel(const GroupedNodes& nodes) {
  return std::make_shared<ProductKernel>(nodes);
}
std::shared_ptr<const FusedKernel> grouped_size_kernel(const GroupedNodes& nodes) {
  return std::make_shared<SizeKernel>(nodes);
}

}  // namespace oarlock::graph
