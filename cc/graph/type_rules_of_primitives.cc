// The types that Python's numbers and lists give. A primitive that is not named here gives any.
#include <algorithm>

#include "cc/graph/executor/primitives.h"
#include "cc/graph/type_rules.h"

namespace oarlock::graph {
namespace {

using Kind = Type::Kind;

const Type kNothing{.kind = Kind::NOTHING};

Type number(DType dtype, Size value = {}) {
  return {.kind = Kind::NUMBER, .dtype = dtype, .value = value};
}

Type list_of(std::vector<Type> items) { return {.kind = Kind::LIST, .items = std::move(items)}; }

Type any_item(const Type& list) {
  if (list.kind != Kind::LIST) return list.kind == Kind::NOTHING ? kNothing : Type();
  Type item = kNothing;
  for (const Type& each : list.items) item = join(item, each);
  return item;
}

Type any_number_of(const Type& item) {
  return {.kind = Kind::LIST, .items = {item}, .any_length = true};
}

bool has_length(const Type& list) { return list.kind == Kind::LIST && !list.any_length; }

Type concatenated(const Type& a, const Type& b) {
  if (!has_length(a) || !has_length(b)) return any_number_of(join(any_item(a), any_item(b)));
  Type list = list_of(a.items);
  list.items.insert(list.items.end(), b.items.begin(), b.items.end());
  return list;
}

Type item_at(const Type& list, Size index) {
  const int64_t length = std::ssize(list.items);
  if (!has_length(list) || !index.is_known() || index.number < -length || index.number >= length) {
    return any_item(list);
  }
  return list.items[index.number < 0 ? index.number + length : index.number];
}

class PrimitiveTypes {
 public:
  PrimitiveTypes(const Graph& graph, const Node& node, std::span<const Type> types)
      : graph_(graph), node_(node), types_(types) {}

  std::vector<Type> infer() const {
    const std::string& kind = node_.kind;
    if (kind == "list.pop") return {any_number_of(any_item(input(0))), item_at(input(0), index())};
    if (kind == "list.unpack") {
      const bool fits = has_length(input(0)) && input(0).items.size() == node_.outputs.size();
      return fits ? input(0).items : std::vector(node_.outputs.size(), any_item(input(0)));
    }
    if (node_.outputs.size() != 1) return std::vector<Type>(node_.outputs.size());
    if (kind.starts_with("num.")) return {of_arithmetic()};
    if (kind.starts_with("list.")) return {of_list()};
    if (kind.starts_with("tensor.")) return {of_tensor()};
    if (kind == "state.get") return {of_state()};
    if (kind == "is") return {number(DType::BOOL)};
    if (kind != "defined") return {Type()};
    Type assigned = input(0);
    assigned.may_be_undefined = false;
    return {assigned};
  }

 private:
  const Type& input(size_t position) const { return types_[node_.inputs[position]]; }
  Size index() const { return input(1).value; }

  Type of_list() const {
    const std::string& kind = node_.kind;
    if (kind == "list.make") {
      std::vector<Type> items;
      for (const ValueId item : node_.inputs) items.push_back(types_[item]);
      return list_of(std::move(items));
    }
    const Type& list = input(0);
    if (kind == "list.len") {
      return number(DType::INT64, {has_length(list) ? std::ssize(list.items) : kUnknownDim});
    }
    if (kind == "list.get") return item_at(list, index());
    if (kind == "list.append") return concatenated(list, list_of({input(1)}));
    if (kind == "list.concat") return concatenated(list, input(1));
    if (kind == "list.set") return any_number_of(join(any_item(list), input(2)));
    return kind == "list.slice" ? any_number_of(any_item(list)) : Type();
  }

  Type of_tensor() const {
    const std::string& kind = node_.kind;
    const Type& tensor = input(0);
    if (kind == "tensor.literal" || kind == "tensor.detach") {
      return tensor.kind == Kind::TENSOR ? tensor : Type{.kind = Kind::TENSOR};
    }
    if (kind == "tensor.from") return of_tensor_from();
    if (kind == "tensor.stop_gradient") return number(DType::BOOL);
    if (kind == "tensor.item") return number(number_dtype(tensor.dtype));
    if (kind == "tensor.numel") return number(DType::INT64);
    if (kind == "tensor.rank") {
      return number(DType::INT64, {tensor.sizes ? std::ssize(*tensor.sizes) : kUnknownDim});
    }
    Type shape = tensor.sizes ? list_of({}) : any_number_of(number(DType::INT64));
    for (const Size size : tensor.sizes.value_or(std::vector<Size>())) {
      shape.items.push_back(number(DType::INT64, size));
    }
    if (kind == "tensor.dim") return item_at(shape, index());
    return kind == "tensor.shape" ? shape : Type();
  }

  // Each read may find other sizes.
  Type of_state() const {
    if (!graph_.values[node_.inputs[0]].declared || !input(0).is_tensor()) return {};
    Type state = input(0);
    for (Size& size : *state.sizes) size = {size.number};
    return state;
  }

  Type of_tensor_from() const {
    if (input(0).kind == Kind::TENSOR) return input(0);
    const Datum *dtype = graph_.constant(node_.inputs[1]),
                *place = graph_.constant(node_.inputs[2]);
    if (input(0).kind != Kind::NUMBER || !dtype || !place) return {.kind = Kind::TENSOR};
    DType made = dtype->as<DType>() ? *dtype->as<DType>() : DType::UNDEFINED;
    if (made == DType::UNDEFINED) {
      if (input(0).dtype == DType::UNDEFINED) return {.kind = Kind::TENSOR};
      made = promote_with_number(DType::BOOL, Scalar::unknown(input(0).dtype));
    }
    const Device* device = place->as<Device>();
    return Type::tensor({{}, made}, device && device->is_specified() ? *device : default_device());
  }

  static DType number_dtype(DType element) {
    return element == DType::UNDEFINED ? element : Scalar::unknown(element).dtype();
  }

  Type of_arithmetic() const {
    const std::string& kind = node_.kind;
    if (kind == "num.min" || kind == "num.max") return join(input(0), input(1));
    const bool may_be_tensor = std::ranges::any_of(
        node_.inputs, [&](ValueId value) { return types_[value].may_hold_tensor(); });
    if (node_.primitive->tensor_op && may_be_tensor) return {};
    if (kind == "num.bool" || kind == "num.not") return number(DType::BOOL);
    if (kind == "num.index") return number(DType::INT64);
    // An int to the power of a negative int is a float.
    if (kind == "num.pow" && input(0).dtype != DType::FLOAT64 && input(1).dtype == DType::INT64 &&
        !index().is_named() && index().number < 0) {
      return number(index().is_known() ? DType::FLOAT64 : DType::UNDEFINED);
    }
    // Otherwise the kinds of the operands decide that of the result, so any example shows it.
    for (const int example : {1, 0}) {
      if (const std::optional<DType> dtype = dtype_with(example)) return number(*dtype);
    }
    return number(DType::UNDEFINED);
  }

  std::optional<DType> dtype_with(int example) const {
    std::vector<Datum> slots(1);
    std::vector<Operand> inputs;
    for (const ValueId value : node_.inputs) {
      const DType dtype = number_dtype(types_[value].dtype);
      if (dtype == DType::UNDEFINED) return std::nullopt;
      inputs.push_back({.slot = static_cast<Slot>(slots.size())});
      slots.push_back(dtype == DType::BOOL    ? Scalar(example != 0)
                      : dtype == DType::INT64 ? Scalar(example)
                                              : Scalar(static_cast<double>(example)));
    }
    const Slot output = 0;
    try {
      node_.primitive->run({inputs, {&output, 1}, slots.data(), Environment::forward_only()});
    } catch (const Error&) {
      return std::nullopt;
    }
    return slots[output].number().dtype();
  }

  const Graph& graph_;
  const Node& node_;
  std::span<const Type> types_;
};

}  // namespace

std::vector<Type> types_from_primitive(const Graph& graph, const Node& node,
                                       std::span<const Type> types) {
  return PrimitiveTypes(graph, node, types).infer();
}

}  // namespace oarlock::graph
