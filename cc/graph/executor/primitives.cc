#include "cc/graph/executor/primitives.h"

#include <algorithm>

#include "cc/core/copy.h"

namespace oarlock::graph {
namespace {

std::vector<Datum> take_inputs(const Call& call, size_t first) {
  std::vector<Datum> items;
  items.reserve(call.inputs.size() - first);
  for (size_t i = first; i < call.inputs.size(); ++i) items.push_back(call.take(i));
  return items;
}

void unpack_into_outputs(const Call& call, const Datum& list) {
  const std::vector<Datum>& items = list.items();
  OARLOCK_CHECK(items.size() == call.outputs.size(), ValueError,
                items.size() > call.outputs.size() ? "too many" : "not enough",
                " values to unpack (expected ", call.outputs.size(), ", got ", items.size(), ")");
  for (size_t i = 0; i < items.size(); ++i) call.output(i) = items[i];
}

void raise(const Call& call) { call.environment.raise(call.input(0), take_inputs(call, 1)); }

void defined(const Call& call) {
  if (call.input(0).is_undefined()) {
    const Datum message =
        Datum::from_value(join_message({"cannot access local variable ", call.input(1),
                                        " where it is not associated with a value"}));
    call.environment.raise(Datum::from_value(std::string("UnboundLocalError")), {&message, 1});
  }
  call.output() = call.take(0);
}

void is(const Call& call) {
  const Datum &a = call.input(0), &b = call.input(1);
  const bool same_tensor = a.as<Tensor>() && b.as<Tensor>() && a.tensor().is_same(b.tensor());
  call.output().fill(same_tensor || (a.is_none() && b.is_none()));
}

void python_call(const Call& call) {
  Datum result = call.environment.call(call.input(0), take_inputs(call, 1));
  if (call.outputs.size() == 1)
    call.output() = std::move(result);
  else if (call.outputs.size() > 1)
    unpack_into_outputs(call, result);
}

void tensor_item(const Call& call) { call.output().fill(call.input(0).number()); }

// A variable that is a tensor on one path may be a number on another, which counts as 0-d.
const TensorMeta& meta_of(const Datum& datum) {
  static const TensorMeta kNumber;
  return datum.as<Scalar>() ? kNumber : datum.tensor().meta();
}

void tensor_dim(const Call& call) {
  const Shape& shape = meta_of(call.input(0)).shape;
  const int64_t axis = call.input(1).index(), rank = std::ssize(shape);
  OARLOCK_CHECK(axis >= -rank && axis < rank, IndexError, "a tensor of shape ", shape,
                " has no axis ", axis);
  call.output().fill(shape[axis < 0 ? axis + rank : axis]);
}

void tensor_shape(const Call& call) {
  call.output() = Datum::from_value(meta_of(call.input(0)).shape);
}
void tensor_numel(const Call& call) { call.output().fill(meta_of(call.input(0)).numel()); }
void tensor_rank(const Call& call) { call.output().fill(meta_of(call.input(0)).rank()); }

void tensor_from(const Call& call) {
  if (call.input(0).as<Tensor>()) {
    call.output() = call.take(0);
    return;
  }
  const Scalar number = call.input(0).number();
  const Datum &dtype = call.input(1), &device = call.input(2);
  if (!dtype.is_none() && !dtype.as<DType>()) dtype.throw_not_a("a dtype");
  if (!device.is_none() && !device.as<Device>()) device.throw_not_a("a device");
  const bool has_dtype = dtype.as<DType>() && *dtype.as<DType>() != DType::UNDEFINED;
  call.output() = scalar_tensor(
      number, has_dtype ? *dtype.as<DType>() : promote_with_number(DType::BOOL, number),
      resolve_device(device.is_none() ? Device() : *device.as<Device>()));
}

void tensor_literal(const Call& call) { call.output() = copy_of(call.input(0).tensor()); }

void tensor_detach(const Call& call) {
  call.output() = call.environment.detach(call.input(0).tensor());
}
void tensor_stop_gradient(const Call& call) {
  call.output().fill(!call.environment.requires_grad(call.input(0).tensor()));
}
void tensor_set_stop_gradient(const Call& call) {
  call.environment.set_requires_grad(call.input(0).tensor(), !call.input(1).truth());
}

// Of the item that input 1 picks from the list in input 0.
size_t position_in_list(const Call& call) {
  const int64_t size = std::ssize(call.input(0).items()), index = call.input(1).index();
  OARLOCK_CHECK(index >= -size && index < size, IndexError, "index ", index,
                " is out of range for a list of length ", size);
  return static_cast<size_t>(index < 0 ? index + size : index);
}

void list_make(const Call& call) { call.output() = Datum::list(take_inputs(call, 0)); }
void list_len(const Call& call) { call.output().fill(call.input(0).items().size()); }
void list_get(const Call& call) { call.output() = call.input(0).items()[position_in_list(call)]; }
void list_unpack(const Call& call) { unpack_into_outputs(call, call.input(0)); }

void list_append(const Call& call) {
  call.output() = call.take(0);
  call.output().append(call.take(1));
}

void list_concat(const Call& call) {
  if (!call.input(0).as_list()) call.input(0).throw_not_a("a list");
  call.output() = call.take(0);
  for (const Datum& item : call.input(1).items()) call.output().append(item);
}

void list_set(const Call& call) {
  const size_t position = position_in_list(call);
  call.output() = call.take(0);
  call.output().replace(position, call.take(2));
}

void list_pop(const Call& call) {
  const size_t position = position_in_list(call);
  call.output(0) = call.take(0);
  call.output(1) = call.output(0).remove(position);
}

void list_slice(const Call& call) {
  const std::vector<Datum>& items = call.input(0).items();
  const int64_t size = std::ssize(items);
  // Any step beyond the length picks one item, so clamping it changes nothing and avoids overflow.
  const int64_t step =
      call.input(3).is_none() ? 1 : std::clamp(call.input(3).index(), -size - 1, size + 1);
  OARLOCK_CHECK(step != 0, ValueError, "slice step cannot be zero");
  const int64_t lowest = step > 0 ? 0 : -1, highest = lowest + size;
  const auto bound = [&](const Datum& given, int64_t fallback) {
    if (given.is_none()) return fallback;
    const int64_t index = given.index();
    return std::clamp(index < 0 ? index + size : index, lowest, highest);
  };
  const int64_t start = bound(call.input(1), step > 0 ? lowest : highest);
  const int64_t stop = bound(call.input(2), step > 0 ? highest : lowest);
  std::vector<Datum> picked;
  for (int64_t i = start; step > 0 ? i < stop : i > stop; i += step) picked.push_back(items[i]);
  call.output() = Datum::list(std::move(picked));
}

constexpr auto kAnyNumber = std::nullopt;

constexpr Primitive with_effects(Primitive primitive) {
  primitive.has_effects = true;
  return primitive;
}
constexpr Primitive variadic(Primitive primitive) {
  primitive.takes_more = true;
  return primitive;
}

constexpr Primitive kPrimitives[] = {
    with_effects(variadic({"raise", raise, 1, 0})),
    with_effects({"defined", defined, 2, 1, Gives::LIKE_INPUTS}),
    with_effects(variadic({"python.call", python_call, 1, kAnyNumber, Gives::ANYTHING})),
    {"is", is, 2},
    {"tensor.item", tensor_item, 1},
    {"tensor.dim", tensor_dim, 2},
    {"tensor.shape", tensor_shape, 1},
    {"tensor.numel", tensor_numel, 1},
    {"tensor.rank", tensor_rank, 1},
    {"tensor.from", tensor_from, 3, 1, Gives::ANYTHING},
    {"tensor.literal", tensor_literal, 1, 1, Gives::ANYTHING},
    {"tensor.detach", tensor_detach, 1, 1, Gives::LIKE_INPUTS},
    {"tensor.stop_gradient", tensor_stop_gradient, 1},
    with_effects({"tensor.set_stop_gradient", tensor_set_stop_gradient, 2, 0}),
    variadic({"list.make", list_make, 0, 1, Gives::LIKE_INPUTS}),
    {"list.len", list_len, 1},
    {"list.get", list_get, 2, 1, Gives::LIKE_INPUTS},
    {"list.set", list_set, 3, 1, Gives::LIKE_INPUTS},
    {"list.pop", list_pop, 2, 2, Gives::LIKE_INPUTS},
    {"list.append", list_append, 2, 1, Gives::LIKE_INPUTS},
    {"list.concat", list_concat, 2, 1, Gives::LIKE_INPUTS},
    {"list.slice", list_slice, 4, 1, Gives::LIKE_INPUTS},
    {"list.unpack", list_unpack, 1, kAnyNumber, Gives::LIKE_INPUTS},
};

}  // namespace

const Primitive* find_primitive(std::string_view name) {
  for (const auto table :
       {std::span<const Primitive>(kPrimitives), number_primitives(), serving_primitives()}) {
    for (const Primitive& primitive : table) {
      if (primitive.name == name) return &primitive;
    }
  }
  return nullptr;
}

}  // namespace oarlock::graph
