// An op's types come from its shape rule, which is run on placeholders.
#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "cc/core/dispatch.h"
#include "cc/graph/executor/bound_op.h"
#include "cc/graph/type_rules.h"

namespace oarlock::graph {
namespace {

using Kind = Type::Kind;

// Shape rules know no names. So a rule is run with a number in place of each name, twice, and a
// size that comes out as one name's number both times has that name. That proves it for the ops
// below, and for those with a formula, because they never clamp a size or compare it.
constexpr std::string_view kKeepNames[] = {"adaptive_avg_pool2d",
                                           "all",
                                           "amax",
                                           "amin",
                                           "any",
                                           "arange",
                                           "argmax",
                                           "argmin",
                                           "argsort",
                                           "as_contiguous",
                                           "assign",
                                           "avg_pool2d",
                                           "batch_norm",
                                           "bmm",
                                           "cast",
                                           "chunk",
                                           "clone",
                                           "concat",
                                           "conv2d",
                                           "copy_to",
                                           "cumsum",
                                           "dropout",
                                           "embedding",
                                           "equal",
                                           "expand",
                                           "flatten",
                                           "flip",
                                           "full",
                                           "full_like",
                                           "fused_add_layer_norm",
                                           "fused_attention",
                                           "fused_attention_from_end",
                                           "fused_linear_activation",
                                           "fused_rms_norm",
                                           "gather",
                                           "greater_equal",
                                           "greater_than",
                                           "group_norm",
                                           "index_select",
                                           "layer_norm",
                                           "less_equal",
                                           "less_than",
                                           "linear",
                                           "log_softmax",
                                           "logical_and",
                                           "logical_not",
                                           "logical_or",
                                           "logsumexp",
                                           "masked_fill",
                                           "matmul",
                                           "max",
                                           "max_pool2d",
                                           "mean",
                                           "min",
                                           "normalize",
                                           "not_equal",
                                           "ones",
                                           "ones_like",
                                           "paddle_arange",
                                           "prod",
                                           "reshape",
                                           "rms_norm",
                                           "roll",
                                           "scaled_dot_product_attention",
                                           "softmax",
                                           "sort",
                                           "split",
                                           "split_equally",
                                           "squeeze",
                                           "stack",
                                           "subscript",
                                           "sum",
                                           "tile",
                                           "transpose",
                                           "tril",
                                           "triu",
                                           "unbind",
                                           "unsqueeze",
                                           "var",
                                           "where",
                                           "zeros",
                                           "zeros_like"};

constexpr int64_t kLeastTrial = 1000;
int64_t first_trial(int64_t name) { return kLeastTrial + name; }
int64_t second_trial(int64_t name) { return 3 * kLeastTrial + 1 + 37 * name * name; }

class OpTypes {
 public:
  OpTypes(const Graph& graph, const Node& node, std::span<const Type> types)
      : graph_(graph), node_(node), types_(types) {}

  std::vector<Type> infer() {
    std::vector<Type> outputs = by_rule();
    const bool on_cpu = runs_on_cpu();
    for (Type& output : outputs) {
      output.on_cpu = on_cpu && output.kind == Kind::TENSOR;
      for (Type& item : output.items) item.on_cpu = on_cpu;
    }
    return outputs;
  }

 private:
  using Numbering = std::function<int64_t(Size)>;

  std::vector<Type> by_rule() {
    const auto as_they_are = [](Size size) { return size.number; };
    std::vector<Type> outputs;
    const bool any_length =
        std::ranges::any_of(node_.inputs, [&](ValueId input) { return types_[input].any_length; });
    if (!any_length) {
      if (!run_rule(as_they_are, 0, outputs)) return unknown_outputs();
      if (keeps_names()) find_names(outputs);
      return outputs;
    }
    // What depends on the length differs among these. Most ops refuse an empty list.
    for (const size_t length : {3, 2, 1, 0}) {
      std::vector<Type> others;
      if (!run_rule(as_they_are, length, others)) return length > 0 ? unknown_outputs() : outputs;
      for (size_t i = 0; i < outputs.size(); ++i) others[i] = join(others[i], outputs[i]);
      outputs = std::move(others);
    }
    return outputs;
  }

  std::vector<Type> unknown_outputs() const {
    std::vector<Type> outputs;
    for (const OutputInfo& output : node_.op->outputs) {
      Type type{.kind = Kind::TENSOR};
      if (output.is_list) type = {.kind = Kind::LIST, .items = {type}, .any_length = true};
      type.may_be_none = true;
      outputs.push_back(type);
    }
    return outputs;
  }

  // False if the rule needs more than is known, or objects, as the run then will.
  bool run_rule(const Numbering& numbering, size_t length, std::vector<Type>& outputs) const {
    const ShapeOnlyGuard guard;
    std::vector<Datum> slots(node_.inputs.size() + node_.outputs.size());
    std::vector<Operand> inputs(node_.inputs.size());
    std::vector<Slot> output_slots(node_.outputs.size());
    std::iota(output_slots.begin(), output_slots.end(), static_cast<Slot>(inputs.size()));
    try {
      for (size_t i = 0; i < inputs.size(); ++i) {
        std::optional<Datum> argument = stand_in_for_argument(i, numbering, length);
        if (!argument) return false;
        slots[i] = std::move(*argument);
        inputs[i].slot = static_cast<Slot>(i);
      }
      BoundOp(*node_.op, inputs)
          .run({inputs, output_slots, slots.data(), Environment::forward_only()});
    } catch (const Error&) {
      return false;
    }
    for (const Slot slot : output_slots) outputs.push_back(Type::of(slots[slot]));
    return true;
  }

  std::optional<Datum> stand_in_for_argument(size_t index, const Numbering& numbering,
                                             size_t length) const {
    const ArgumentInfo& argument = node_.op->arguments[index];
    if (argument.type == ArgumentType::PLACE) return Datum::from_value(Device::cpu());
    const Datum* constant = graph_.constant(node_.inputs[index]);
    if (constant && !holds_tensor(*constant)) return *constant;
    const Type& type = types_[node_.inputs[index]];
    if (type.kind == Kind::NOTHING && type.may_be_none) return Datum();
    if (type.may_be_none && (argument.optional || argument.default_value)) return std::nullopt;
    if (type.any_length && argument.type != ArgumentType::TENSOR_LIST) return std::nullopt;
    return stand_in(type, numbering, length);
  }

  static std::optional<Datum> stand_in(const Type& type, const Numbering& numbering,
                                       size_t length) {
    if (type.kind == Kind::TENSOR && type.sizes) {
      Shape shape;
      for (const Size size : *type.sizes) shape.push_back(numbering(size));
      return Tensor::placeholder({shape, type.dtype}, Device::cpu());
    }
    if (type.kind == Kind::NUMBER && type.dtype != DType::UNDEFINED) {
      const int64_t value = numbering(type.value);
      return is_known(value) ? Scalar(value) : Scalar::unknown(type.dtype);
    }
    if (type.kind != Kind::LIST) return std::nullopt;
    std::vector<Datum> items;
    for (size_t i = 0; i < (type.any_length ? length : type.items.size()); ++i) {
      std::optional<Datum> item = stand_in(type.items[type.any_length ? 0 : i], numbering, length);
      if (!item) return std::nullopt;
      items.push_back(std::move(*item));
    }
    return Datum::list(std::move(items));
  }

  bool runs_on_cpu() const {
    for (size_t i = 0; i < node_.inputs.size(); ++i) {
      const Type& type = types_[node_.inputs[i]];
      const auto is_elsewhere = [](const Type& each) {
        return each.kind != Kind::LIST && each.may_hold_tensor() && !each.on_cpu;
      };
      const ArgumentType wanted = node_.op->arguments[i].type;
      if (wanted == ArgumentType::TENSOR || wanted == ArgumentType::TENSOR_LIST) {
        if (is_elsewhere(type) || std::ranges::any_of(type.items, is_elsewhere)) return false;
      } else if (wanted == ArgumentType::PLACE) {
        const Datum* place = graph_.constant(node_.inputs[i]);
        const Device* device = place ? place->as<Device>() : nullptr;
        const bool is_cpu = device && (device->is_cpu() || !device->is_specified());
        if (!is_cpu && !(place && place->is_none())) return false;
      }
    }
    return default_device().is_cpu();
  }

  bool keeps_names() const {
    std::string_view name = node_.kind;
    if (name.starts_with("oarlock.")) name.remove_prefix(name.find('.') + 1);
    if (!node_.op->find_loop && !std::ranges::count(kKeepNames, name)) return false;
    for (size_t i = 0; i < node_.inputs.size(); ++i) {
      const ArgumentType wanted = node_.op->arguments[i].type;
      const Type& given = types_[node_.inputs[i]];
      if (name.ends_with("arange") && given.dtype == DType::FLOAT64) return false;  // It rounds.
      if (wanted != ArgumentType::INT_LIST && wanted != ArgumentType::INT) continue;
      if (given.kind == Kind::NOTHING) continue;
      const auto is_safe = [&](const Type& entry) {
        const Size size = entry.value;
        // A slice's bounds are clamped, and a 0 in a new shape may stand for another size.
        if (name == "subscript") return size.is_known() && std::abs(size.number) < kLeastTrial;
        return (size.is_known() || size.is_named()) && !(name == "reshape" && size.number == 0);
      };
      if (!(given.kind == Kind::LIST ? std::ranges::all_of(given.items, is_safe)
                                     : is_safe(given))) {
        return false;
      }
    }
    return true;
  }

  void find_names(std::vector<Type>& outputs) {
    const auto with = [&](int64_t (*trial)(int64_t)) {
      return [this, trial](Size size) {
        if (!size.is_named()) return size.number;
        if (!std::ranges::count(names_, size)) names_.push_back(size);
        return trial(std::ranges::find(names_, size) - names_.begin());
      };
    };
    std::vector<Type> first, second;
    if (std::ranges::none_of(outputs, has_unknown_size) || !run_rule(with(first_trial), 0, first) ||
        !run_rule(with(second_trial), 0, second)) {
      return;
    }
    for (size_t i = 0; i < outputs.size(); ++i) name_sizes(outputs[i], first[i], second[i]);
  }

  static bool has_unknown_size(const Type& type) {
    return (type.sizes && !is_known(type.shape())) ||
           std::ranges::any_of(type.items, has_unknown_size);
  }

  void name_sizes(Type& type, const Type& first, const Type& second) const {
    for (size_t i = 0; i < type.items.size(); ++i) {
      name_sizes(type.items[i], first.items.at(i), second.items.at(i));
    }
    for (size_t axis = 0; type.sizes && axis < type.sizes->size(); ++axis) {
      const int64_t number = first.sizes.value().at(axis).number;
      if ((*type.sizes)[axis].is_known() || number < kLeastTrial) continue;
      const int64_t name = number - kLeastTrial;
      if (name < std::ssize(names_) && second.sizes.value().at(axis).number == second_trial(name)) {
        (*type.sizes)[axis] = names_[name];
      }
    }
  }

  const Graph& graph_;
  const Node& node_;
  std::span<const Type> types_;
  std::vector<Size> names_;
};

}  // namespace

std::vector<Type> types_from_op(const Graph& graph, const Node& node, std::span<const Type> types) {
  std::vector<Type> outputs = OpTypes(graph, node, types).infer();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const int target = node.op->outputs[i].writes;
    if (target >= 0 && node.op->outputs[i].views < 0 && types[node.inputs[target]].is_tensor()) {
      outputs[i] = types[node.inputs[target]];
    }
  }
  return outputs;
}

}  // namespace oarlock::graph
