#include "cc/core/op_table.h"

#include <map>
#include <mutex>
#include <utility>

namespace oarlock {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string_view, const OpInfo*> tables[2];
  std::string clashes;

  auto& table(OpTable which) { return tables[static_cast<size_t>(which)]; }
};

Registry& registry() {
  static auto* const instance = new Registry;  // Tables register before static objects exist.
  return *instance;
}

template <class T>
const T& held(const Value& value, const char* wanted) {
  constexpr const char* kHeld[] = {
      "nothing",           "a tensor", "a list of tensors", "a number", "a list of integers",
      "a list of numbers", "a string", "a list of strings", "a dtype",  "a place"};
  static_assert(std::size(kHeld) == std::variant_size_v<Value>);
  const T* content = std::get_if<T>(&value);
  OARLOCK_CHECK(content, TypeError, "expected ", wanted, ", got ", kHeld[value.index()]);
  return *content;
}

bool is_absent(const Value& value) { return std::holds_alternative<std::monostate>(value); }

}  // namespace

void register_ops(OpTable table, std::span<const OpInfo> ops) {
  const std::lock_guard lock(registry().mutex);
  for (const OpInfo& op : ops) {
    if (!registry().table(table).emplace(op.name, &op).second && table == OpTable::FORWARD) {
      registry().clashes += join_message({registry().clashes.empty() ? "" : ", ", op.name});
    }
  }
}

void check_op_registrations() {
  const std::lock_guard lock(registry().mutex);
  const std::string clashes = std::exchange(registry().clashes, {});
  OARLOCK_CHECK(clashes.empty(), ValueError, "these op names are already registered: ", clashes);
}

const OpInfo* find_op(OpTable table, std::string_view name) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().table(table).find(name);
  return found == registry().table(table).end() ? nullptr : found->second;
}

std::vector<const OpInfo*> all_ops(OpTable table) {
  const std::lock_guard lock(registry().mutex);
  std::vector<const OpInfo*> ops;
  for (const auto& [name, op] : registry().table(table)) ops.push_back(op);
  return ops;
}

const Tensor& unbox_tensor(const Value& value) { return held<Tensor>(value, "a tensor"); }

std::optional<Tensor> unbox_optional_tensor(const Value& value) {
  return is_absent(value) ? std::nullopt : std::optional(unbox_tensor(value));
}

const std::vector<Tensor>& unbox_tensors(const Value& value) {
  return held<std::vector<Tensor>>(value, "a list of tensors");
}

std::optional<std::vector<Tensor>> unbox_optional_tensors(const Value& value) {
  return is_absent(value) ? std::nullopt : std::optional(unbox_tensors(value));
}

const Scalar& unbox_scalar(const Value& value) { return held<Scalar>(value, "a number"); }

const IntArray& unbox_int_array(const Value& value) {
  return held<IntArray>(value, "a list of integers");
}

const std::vector<Scalar>& unbox_scalars(const Value& value) {
  return held<std::vector<Scalar>>(value, "a list of numbers");
}

template <class T>
std::vector<T> unbox_vector(const Value& value) {
  std::vector<T> entries;
  if constexpr (is_integer(dtype_of<T>)) {
    for (int64_t entry : unbox_int_array(value)) {
      entries.push_back((is_known(entry) ? Scalar(entry) : Scalar::unknown(DType::INT64)).to<T>());
    }
  } else {
    for (const Scalar& entry : unbox_scalars(value)) entries.push_back(entry.to<T>());
  }
  return entries;
}
template std::vector<int> unbox_vector(const Value&);
template std::vector<int64_t> unbox_vector(const Value&);
template std::vector<float> unbox_vector(const Value&);
template std::vector<double> unbox_vector(const Value&);
template std::vector<bool> unbox_vector(const Value&);

const std::string& unbox_string(const Value& value) { return held<std::string>(value, "a string"); }

const std::vector<std::string>& unbox_strings(const Value& value) {
  return held<std::vector<std::string>>(value, "a list of strings");
}

DType unbox_dtype(const Value& value) { return held<DType>(value, "a dtype"); }
Device unbox_place(const Value& value) { return held<Device>(value, "a place"); }

void box(Value& result, Tensor tensor) {
  if (tensor.defined()) {
    result.emplace<Tensor>(std::move(tensor));
  } else {
    result.emplace<std::monostate>();
  }
}

void box(Value& result, std::vector<Tensor> tensors) { result = std::move(tensors); }

void box(Value& result, const std::optional<Tensor>& tensor) {
  box(result, tensor.value_or(Tensor()));
}

void box(Value& result, const std::optional<std::vector<Tensor>>& tensors) {
  result = tensors ? Value(*tensors) : Value();
}

}  // namespace oarlock
