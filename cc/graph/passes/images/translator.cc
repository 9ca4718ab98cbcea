#include "cc/graph/passes/images/translator.h"

#include <algorithm>
#include <limits>
#include <string_view>
#include <utility>

#include "cc/graph/executor/bound_op.h"

namespace oarlock::graph::images {
namespace {

bool is_formula(const Node& node) { return node.form == Form::OP && node.op->find_loop; }

}  // namespace

size_t Translator::take(std::span<const Node> nodes) {
  const Node& node = nodes[0];
  try {
    if (node.kind == "list.make") {
      return nodes.size() > 1 && take_concatenation(node, nodes[1]) ? 2 : 0;
    }
    if (node.kind == "fused.elementwise") return take_chain(node);
    if (node.form != Form::OP) return 0;
    return node.kind.ends_with('_') ? take_in_place(node) : take_op(node);
  } catch (const Error&) {
    return 0;  // An attribute is computed, or is one that the op refuses.
  }
}

Network Translator::finish(const std::vector<ValueId>& outputs) {
  for (const ValueId output : outputs) network_.outputs.push_back(id_of(output));
  return std::move(network_);
}

bool Translator::take_op(const Node& node) {
  // Of a result and its by-products, such as the mask of max pooling, a step makes only the first.
  const auto is_used = [&](ValueId value) { return uses_[value] > 0; };
  if (node.inputs.empty() || node.outputs.empty() ||
      std::any_of(node.outputs.begin() + 1, node.outputs.end(), is_used) ||
      std::any_of(node.inputs.begin() + 1, node.inputs.end(),
                  [&](ValueId v) { return makes(v); })) {
    return false;
  }
  const auto number = [&](size_t index) { return unbox_scalar(attribute(node, index)); };
  const auto sizes = [&](size_t index) { return unbox_int_array(attribute(node, index)); };
  decltype(Step::work) work = Concatenation{};
  if (node.kind == "conv2d") {
    Convolution convolution{.stride = sizes(3),
                            .padding = sizes(4),
                            .dilation = sizes(5),
                            .groups = number(6).to<int32_t>(),
                            .same = number(7).to<bool>()};
    convolution.weight = id_of(node.inputs[1]);
    convolution.bias = id_of(node.inputs[2]);
    work = std::move(convolution);
  } else if (node.kind == "batch_norm") {
    const bool training = number(5).to<bool>();
    [[maybe_unused]] const Scalar momentum = number(6);  // The op refuses what is not a number.
    const double epsilon = number(7).to<double>();
    if (training || !(epsilon >= 0)) return false;
    work = Normalization{id_of(node.inputs[1]), id_of(node.inputs[2]), id_of(node.inputs[3]),
                         id_of(node.inputs[4]), epsilon};
  } else if (std::optional<Pooling> pooling = pooling_of(node)) {
    work = std::move(*pooling);
  } else {
    return false;
  }
  define(node.outputs[0], add_step(std::move(work), std::span(node.inputs).first(1)));
  return true;
}

std::optional<Pooling> Translator::pooling_of(const Node& node) const {
  using cpu::channels_last::Pool;
  const auto number = [&](size_t index) { return unbox_scalar(attribute(node, index)); };
  const auto sizes = [&](size_t index) { return unbox_int_array(attribute(node, index)); };
  if (node.kind == "adaptive_max_pool2d") return Pooling{Pool::LARGEST, sizes(1)};
  if (node.kind == "adaptive_avg_pool2d") return Pooling{Pool::MEAN, sizes(1)};
  if (node.kind != "max_pool2d" && node.kind != "avg_pool2d") return std::nullopt;
  SlidingWindows windows{sizes(1), sizes(2), sizes(3), number(4).to<bool>(), number(5).to<bool>()};
  if (node.kind == "max_pool2d") return Pooling{Pool::LARGEST, windows};
  windows.exclusive = number(6).to<bool>();
  windows.divisor = number(7).to<int32_t>();
  return Pooling{Pool::MEAN, windows};
}

// The pass that made the chain has checked its attributes, and that its ops keep float32.
bool Translator::take_chain(const Node& node) {
  const Block& chain = node.blocks[0];
  std::vector<Formula> formulas;
  for (const Node& link : chain.nodes) {
    const std::optional<Formula> formula =
        is_formula(link) ? formula_of(*link.op, link) : std::nullopt;
    if (!formula) return false;
    formulas.push_back(*formula);
  }
  for (size_t i = 0; i < formulas.size(); ++i) {
    define(chain.nodes[i].outputs[0], add_step(formulas[i], chain.nodes[i].inputs));
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    tensors_[node.outputs[i]] = tensors_.at(chain.results[i]);
  }
  return true;
}

bool Translator::take_in_place(const Node& node) {
  const OpInfo* op = find_op(table_, std::string_view(node.kind).substr(0, node.kind.size() - 1));
  if (!op || !op->find_loop || node.op->outputs[0].writes != 0 || !makes(node.inputs[0])) {
    return false;
  }
  std::optional<Formula> formula = formula_of(*op, node);
  // Only the op can check any attributes but bounds.
  const auto is_tensor = [](const ArgumentInfo& given) {
    return given.type == ArgumentType::TENSOR;
  };
  if (!formula || !(formula->bounds || std::ranges::all_of(op->arguments, is_tensor))) return false;
  formula->keeps_shape = true;
  const size_t tensor = tensors_.at(node.inputs[0]);
  contents_[tensor] = add_step(*formula, node.inputs);
  tensors_[node.outputs[0]] = tensor;
  return true;
}

std::optional<Formula> Translator::formula_of(const OpInfo& op, const Node& node) const {
  const std::string_view name = op.name;
  Formula formula{.op = &op, .loop = op.find_loop(DType::FLOAT32), .is_sum = name == "add"};
  if (name == "relu") formula.bounds = {0, std::numeric_limits<float>::infinity()};
  if (name == "relu6") formula.bounds = {0, 6};
  if (name == "clip" || name == "hardtanh") {
    const Bounds bounds{unbox_scalar(attribute(node, 1)).to<float>(),
                        unbox_scalar(attribute(node, 2)).to<float>()};
    if (bounds.lowest < bounds.highest) formula.bounds = bounds;
  }
  return formula.loop ? std::optional(formula) : std::nullopt;
}

bool Translator::take_concatenation(const Node& list, const Node& concat) {
  if (concat.kind != "concat" || concat.inputs[0] != list.outputs[0] ||
      uses_[list.outputs[0]] != 1 || concat.record != list.record ||
      unbox_scalar(attribute(concat, 1)).to<int64_t>() != 1) {
    return false;
  }
  define(concat.outputs[0], add_step(Concatenation{}, list.inputs));
  return true;
}

Value Translator::attribute(const Node& node, size_t index) const {
  const Datum* constant = graph_.constant(node.inputs[index]);
  OARLOCK_CHECK(constant && !holds_tensor(*constant), Error, "the attribute is not a constant");
  return to_argument(*constant, node.op->arguments[index]);
}

Id Translator::id_of(ValueId value) {
  if (makes(value)) return contents_[tensors_.at(value)];
  const auto [entry, is_new] = input_ids_.try_emplace(value, network_.value_count);
  if (is_new) {
    network_.inputs.push_back(network_.value_count++);
    inputs_.push_back(value);
  }
  return entry->second;
}

Id Translator::add_step(decltype(Step::work) work, std::span<const ValueId> operands) {
  Step step{.work = std::move(work)};
  for (const ValueId operand : operands) step.operands.push_back(id_of(operand));
  step.result = network_.value_count++;
  return network_.steps.emplace_back(std::move(step)).result;
}

void Translator::define(ValueId value, Id id) {
  tensors_[value] = contents_.size();
  contents_.push_back(id);
}

}  // namespace oarlock::graph::images
