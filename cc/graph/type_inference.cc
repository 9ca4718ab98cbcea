// Carries types through a graph's blocks, and names the sizes that its nodes leave unknown.
#include <algorithm>
#include <map>

#include "cc/graph/aliases.h"
#include "cc/graph/type_rules.h"

namespace oarlock::graph {
namespace {

using Kind = Type::Kind;

// These keep the time and the memory in proportion to the graph.
constexpr size_t kMostItems = 256;  // In one type, at any depth.
constexpr int kMostRounds = 12;     // After these, what a loop still changes can be anything.

size_t count_items(const Type& type) {
  size_t count = type.items.size();
  for (const Type& item : type.items) count += count_items(item);
  return count;
}

void shorten(Type& type) {
  if (count_items(type) <= kMostItems) return;
  type = join(type, {.kind = Kind::LIST});
  if (count_items(type) > kMostItems) type.items = {Type()};
}

class Inference {
 public:
  Inference(const Graph& graph, std::vector<Type>& types)
      : graph_(graph), aliases_(graph), types_(types), loop_depths_(graph.values.size()) {
    for (ValueId value = 0; value < std::ssize(graph.values); ++value) {
      const ValueInfo& info = graph.values[value];
      if (info.declared || info.constant) {
        define(value, info.declared ? *info.declared : Type::of(*info.constant));
      }
    }
  }

  // False if every run of the block raises.
  bool infer(const Block& block) {
    bool can_end = true;
    for (const Node& node : block.nodes) {
      const std::vector<Type> outputs = outputs_of(node);
      for (size_t i = 0; i < outputs.size(); ++i) define(node.outputs[i], outputs[i]);
      can_end &= node.kind != "raise";
    }
    return can_end;
  }

 private:
  std::vector<Type> outputs_of(const Node& node) {
    if (node.form == Form::WHILE) return outputs_of_loop(node);
    std::vector<Type> outputs(node.outputs.size(), {.kind = Kind::NOTHING});
    for (const Block& block : node.blocks) {
      if (!infer(block)) continue;
      for (size_t i = 0; i < outputs.size(); ++i) {
        outputs[i] = join(outputs[i], types_[block.results[i]]);
      }
    }
    if (!node.blocks.empty() || must_raise(node)) return outputs;
    return node.form == Form::OP ? types_from_op(graph_, node, types_)
                                 : types_from_primitive(graph_, node, types_);
  }

  // Lists hold what is undefined, and `is` compares it. To anything else it is an error.
  bool must_raise(const Node& node) const {
    if (node.form != Form::OP && !node.kind.starts_with("num.") &&
        !node.kind.starts_with("tensor.")) {
      return false;
    }
    return std::ranges::any_of(node.inputs, [&](ValueId input) {
      return types_[input].kind == Kind::NOTHING && !types_[input].may_be_none;
    });
  }

  // The carried types only widen, also from one round of an enclosing loop to the next.
  std::vector<Type> outputs_of_loop(const Node& loop) {
    const Block& body = loop.blocks[0];
    std::vector<Type>& carried = carried_[&loop];
    carried.resize(body.params.size(), {.kind = Kind::NOTHING});
    for (size_t i = 0; i < carried.size(); ++i) {
      carried[i] = join(carried[i], types_[loop.inputs[i + 1]]);
    }
    ++loop_depth_;
    bool changed = true;
    for (int round = 1; changed; ++round) {
      changed = false;
      for (size_t i = 0; i < carried.size(); ++i) define(body.params[i], carried[i]);
      if (!infer(body)) break;
      for (size_t i = 0; i < carried.size(); ++i) {
        Type wider = join(carried[i], without_own_names(types_[body.results[i + 1]]));
        shorten(wider);
        changed |= wider != carried[i];
        carried[i] = std::move(wider);
      }
      if (changed && round >= kMostRounds) carried.assign(carried.size(), Type());
    }
    --loop_depth_;
    return carried;
  }

  // A name that the loop's body defines means another number in the next round.
  Type without_own_names(Type type) const {
    const auto forget = [&](Size& size) {
      if (size.is_named() && loop_depths_[size.of] >= loop_depth_) size = {};
    };
    forget(type.value);
    if (type.sizes) std::ranges::for_each(*type.sizes, forget);
    for (Type& item : type.items) item = without_own_names(std::move(item));
    return type;
  }

  void define(ValueId value, Type type) {
    if (aliases_.is_rebound(value)) forget_tensors(type);
    shorten(type);
    for (int32_t axis = 0; type.sizes && axis < std::ssize(*type.sizes); ++axis) {
      Size& size = (*type.sizes)[axis];
      if (!size.is_known() && !size.is_named()) size = {.of = value, .axis = axis};
    }
    loop_depths_[value] = loop_depth_;
    types_[value] = std::move(type);
  }

  static void forget_tensors(Type& type) {
    if (type.kind == Kind::TENSOR) type = join(type, {.kind = Kind::TENSOR});
    for (Type& item : type.items) forget_tensors(item);
  }

  const Graph& graph_;
  const Aliases aliases_;
  std::vector<Type>& types_;
  std::vector<int> loop_depths_;  // How many loops are around each value's definition.
  int loop_depth_ = 0;
  std::map<const Node*, std::vector<Type>> carried_;
};

}  // namespace

Types::Types(const Graph& graph) : types_(graph.values.size()) {
  Inference(graph, types_).infer(graph.main);
}

}  // namespace oarlock::graph
