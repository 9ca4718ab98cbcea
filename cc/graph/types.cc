#include "cc/graph/types.h"

#include <algorithm>

namespace oarlock::graph {
namespace {

using Kind = Type::Kind;

Size join(Size a, Size b) { return a == b ? a : Size(); }

void join_tensors(Type& joined, const Type& other) {
  joined.on_cpu &= other.on_cpu;
  if (joined.dtype == DType::UNDEFINED || !joined.sizes || !other.sizes ||
      joined.sizes->size() != other.sizes->size()) {
    return joined.sizes.reset();
  }
  for (size_t axis = 0; axis < other.sizes->size(); ++axis) {
    (*joined.sizes)[axis] = join((*joined.sizes)[axis], (*other.sizes)[axis]);
  }
}

void join_lists(Type& joined, const Type& other) {
  if (!joined.any_length && !other.any_length && joined.items.size() == other.items.size()) {
    for (size_t i = 0; i < other.items.size(); ++i) {
      joined.items[i] = join(joined.items[i], other.items[i]);
    }
    return;
  }
  Type item{.kind = Kind::NOTHING};
  for (const Type& each : joined.items) item = join(item, each);
  for (const Type& each : other.items) item = join(item, each);
  joined.items = {item};
  joined.any_length = true;
}

bool admits_tensor(const Type& type, const Tensor& tensor) {
  if (type.dtype != DType::UNDEFINED && type.dtype != tensor.dtype()) return false;
  if (type.on_cpu && !tensor.device().is_cpu()) return false;
  const auto agree = [](Size size, int64_t real) { return dims_agree(size.number, real); };
  return !type.sizes ||
         (!tensor.is_sparse() && std::ranges::equal(*type.sizes, tensor.shape(), agree));
}

bool admits_items(const Type& type, const std::vector<Datum>& items) {
  if (!type.any_length && items.size() != type.items.size()) return false;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!type.items[type.any_length ? 0 : i].admits(items[i])) return false;
  }
  return true;
}

}  // namespace

Type Type::of(const Datum& datum) {
  if (const auto* tensor = datum.as<Tensor>()) {
    return Type::tensor(tensor->meta(), tensor->device());
  }
  if (const auto* number = datum.as<Scalar>()) {
    const Size value{number->is_integer() ? number->to<int64_t>() : kUnknownDim};
    return {.kind = Kind::NUMBER, .dtype = number->dtype(), .value = value};
  }
  if (const auto* items = datum.as_list()) {
    Type list{.kind = Kind::LIST};
    for (const Datum& item : *items) list.items.push_back(of(item));
    return list;
  }
  if (datum.is_none()) return {.kind = Kind::NOTHING, .may_be_none = true};
  if (datum.is_undefined()) return {.kind = Kind::NOTHING, .may_be_undefined = true};
  return {};
}

Type Type::tensor(const TensorMeta& meta, Device device) {
  Type type{.kind = Kind::TENSOR, .dtype = meta.dtype, .on_cpu = device.is_cpu()};
  if (meta.layout != Layout::STRIDED) return type;
  type.sizes.emplace();
  for (const int64_t size : meta.shape) type.sizes->push_back({size});
  return type;
}

bool Type::may_hold_tensor() const {
  return kind == Kind::ANY || kind == Kind::TENSOR ||
         std::ranges::any_of(items, &Type::may_hold_tensor);
}

Shape Type::shape() const {
  Shape shape;
  for (const Size size : *sizes) shape.push_back(size.number);
  return shape;
}

bool Type::admits(const Datum& datum) const {
  if (kind == Kind::ANY) return true;
  if (const auto* tensor = datum.as<Tensor>()) {
    return kind == Kind::TENSOR && admits_tensor(*this, *tensor);
  }
  if (const auto* number = datum.as<Scalar>()) {
    return kind == Kind::NUMBER && (dtype == DType::UNDEFINED || dtype == number->dtype()) &&
           (!value.is_known() || value.number == number->to<int64_t>());
  }
  if (const auto* list = datum.as_list()) return kind == Kind::LIST && admits_items(*this, *list);
  return datum.is_none() ? may_be_none : datum.is_undefined() && may_be_undefined;
}

Type join(const Type& a, const Type& b) {
  Type joined = a.kind == Kind::NOTHING ? b : a;
  if (a.kind != Kind::NOTHING && b.kind != Kind::NOTHING) {
    if (a.kind != b.kind) return {};
    if (a.dtype != b.dtype) joined.dtype = DType::UNDEFINED;
    joined.value = join(a.value, b.value);
    if (a.kind == Kind::TENSOR) join_tensors(joined, b);
    if (a.kind == Kind::LIST) join_lists(joined, b);
  }
  if (joined.kind == Kind::ANY) return {};
  joined.may_be_none = a.may_be_none || b.may_be_none;
  joined.may_be_undefined = a.may_be_undefined || b.may_be_undefined;
  return joined;
}

const Type& Types::operator[](ValueId value) const {
  static const Type kAny;
  return value < std::ssize(types_) ? types_[value] : kAny;
}

void declare_inputs(Graph& graph, const std::vector<Type>& types) {
  OARLOCK_CHECK(types.size() <= graph.main.params.size(), ValueError, "there are ", types.size(),
                " types for ", graph.main.params.size(), " inputs");
  for (size_t i = 0; i < types.size(); ++i) {
    graph.values[graph.main.params[i]].declared = std::make_shared<const Type>(types[i]);
  }
}

std::vector<ValueId> declare_captured(Graph& graph) {
  std::vector<ValueId> captured;
  for (ValueId value = 0; value < std::ssize(graph.values); ++value) {
    ValueInfo& info = graph.values[value];
    if (!info.constant || !holds_tensor(*info.constant)) continue;
    info.declared = std::make_shared<const Type>(Type::of(*info.constant));
    captured.push_back(value);
  }
  for_each_node(graph.main, [&](const Node& node) {
    if (node.kind != "state.set") return;
    std::shared_ptr<const Type>& state = graph.values[node.inputs[0]].declared;
    if (!state) return;
    Type assigned{.kind = Kind::TENSOR, .dtype = state->dtype, .on_cpu = state->on_cpu};
    if (const Datum* shape = graph.constant(node.inputs[2]); shape && shape->as_list()) {
      assigned.sizes.emplace();
      for (const Datum& size : shape->items()) assigned.sizes->push_back(Type::of(size).value);
    }
    state = std::make_shared<const Type>(join(*state, assigned));
  });
  return captured;
}

}  // namespace oarlock::graph
