// How a value becomes an op's argument. Python's binding, the tracer and the executor all convert
// through here, so a program takes exactly what an eager call takes.
//
// `Given` is a view of one value of the host, with these members:
//
//   bool is_none();
//   const Tensor* tensor();                      // Null unless it is one.
//   std::optional<Scalar> number(name, as_real); // `as_real` lets an integer be of any size.
//   bool for_each_item(visit);                   // False unless it is a list.
//   std::optional<std::string> text();
//   std::optional<DType> dtype();                // These two are not asked of text.
//   std::optional<Device> device();
//   std::string type_name();
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cc/core/op_table.h"

namespace oarlock::arguments {

[[noreturn]] void throw_mismatch(const char* name, const char* wanted, const std::string& given);

// These read a tensor's elements. While only shapes are inferred, they give unknown numbers.
Scalar read_number(const Tensor& tensor);
std::vector<Scalar> read_numbers(const Tensor& vector);

template <class T, class Given>
T required(std::optional<T> value, const Given& given, const char* name, const char* wanted) {
  if (!value) throw_mismatch(name, wanted, given.type_name());
  return std::move(*value);
}

template <class Given>
const Tensor& to_tensor(const Given& given, const char* name) {
  const Tensor* tensor = given.tensor();
  if (!tensor) throw_mismatch(name, "a Tensor", given.type_name());
  return *tensor;
}

// A tensor of one element serves as a number.
template <class Given>
Scalar to_number(const Given& given, const char* name, const char* wanted = "a number",
                 bool as_real = false) {
  const Tensor* tensor = given.tensor();
  if (!tensor) return required(given.number(name, as_real), given, name, wanted);
  if (!dims_agree(tensor->numel(), 1)) throw_mismatch(name, "one number", given.type_name());
  return read_number(*tensor);
}

template <class Given>
Scalar to_whole_number(const Given& given, const char* name, const char* wanted) {
  const Scalar number = to_number(given, name, wanted);
  if (number.is_floating()) throw_mismatch(name, wanted, given.type_name());
  return number;
}

// kUnknownDim for an unknown number, and so an error for a number that has that value.
int64_t to_size_or_index(const Scalar& number, const char* name);

template <class Given>
int64_t to_integer(const Given& given, const char* name) {
  return to_size_or_index(to_whole_number(given, name, "an integer"), name);
}

// A list, a vector, or one integer.
template <class Given>
IntArray to_integers(const Given& given, const char* name) {
  IntArray entries;
  const auto add = [&](const Given& item) { entries.push_back(to_integer(item, name)); };
  if (const Tensor* tensor = given.tensor()) {
    if (is_floating(tensor->dtype()) || tensor->rank() > 1 || !is_known(tensor->numel())) {
      throw_mismatch(name, "a list of integers", given.type_name());
    }
    for (const Scalar& each : read_numbers(*tensor))
      entries.push_back(to_size_or_index(each, name));
  } else if (!given.for_each_item(add)) {
    add(given);
  }
  return entries;
}

// A list, a vector, or one number.
template <class Given>
std::vector<Scalar> to_numbers(const Given& given, const char* name) {
  const Tensor* tensor = given.tensor();
  if (tensor && tensor->rank() == 1 && is_known(tensor->numel())) return read_numbers(*tensor);
  std::vector<Scalar> entries;
  if (!given.for_each_item([&](const Given& item) { entries.push_back(to_number(item, name)); })) {
    entries.push_back(to_number(given, name, "a number or a list of numbers"));
  }
  return entries;
}

template <class Given>
std::string to_text(const Given& given, const char* name) {
  return required(given.text(), given, name, "a str");
}

template <class T, class Given, class Convert>
std::vector<T> to_list(const Given& given, const char* name, const char* wanted, Convert convert) {
  std::vector<T> items;
  if (!given.for_each_item([&](const Given& item) { items.push_back(convert(item, name)); })) {
    throw_mismatch(name, wanted, given.type_name());
  }
  return items;
}

template <class Given>
DType to_dtype(const Given& given, const char* name) {
  if (const auto text = given.text()) return parse_dtype(*text);
  return required(given.dtype(), given, name, "a dtype");
}

template <class Given>
Device to_device(const Given& given, const char* name) {
  if (const auto text = given.text()) return Device::parse(*text);
  return required(given.device(), given, name, "a device such as 'cpu'");
}

// None gives the default, or an absent optional. For a number in place of a tensor, see `promote`.
template <class Given>
Value to_value(const Given& given, const ArgumentInfo& argument) {
  const char* name = argument.name;
  if (given.is_none() && argument.default_value) return argument.default_value();
  if (given.is_none() && argument.optional) return Value();
  switch (argument.type) {
    case ArgumentType::TENSOR:
      return to_tensor(given, name);
    case ArgumentType::TENSOR_LIST:
      return to_list<Tensor>(given, name, "a list of Tensors", to_tensor<Given>);
    case ArgumentType::BOOL:
      return to_whole_number(given, name, "a bool");
    case ArgumentType::INT: {
      const int64_t value = to_integer(given, name);
      return is_known(value) ? Scalar(value) : Scalar::unknown(DType::INT64);
    }
    case ArgumentType::FLOAT:
      return to_number(given, name, "a number", /*as_real=*/true);
    case ArgumentType::SCALAR:
      return to_number(given, name);
    case ArgumentType::INT_LIST:
      return to_integers(given, name);
    case ArgumentType::SCALAR_LIST:
      return to_numbers(given, name);
    case ArgumentType::STRING:
      return to_text(given, name);
    case ArgumentType::STRING_LIST:
      return to_list<std::string>(given, name, "a list of str", to_text<Given>);
    case ArgumentType::DTYPE:
      return to_dtype(given, name);
    case ArgumentType::PLACE:
      return to_device(given, name);
  }
  OARLOCK_THROW(Error, "'", name, "' has a type that this version of oarlock does not know");
}

// What a number follows when it is given for a promoted tensor.
struct Partner {
  DType dtype = DType::BOOL;  // Of the first promoted argument that is a tensor.
  Device device;              // Of the first tensor.
};

// `tensor_at(i)` is the tensor that was given for argument i, or null.
template <class TensorAt>
Partner find_partner(const OpInfo& op, TensorAt tensor_at) {
  Partner partner;
  for (size_t i = op.arguments.size(); i-- > 0;) {
    const Tensor* tensor = op.arguments[i].type == ArgumentType::TENSOR ? tensor_at(i) : nullptr;
    if (tensor) partner.device = tensor->device();
    if (tensor && op.arguments[i].promoted) partner.dtype = tensor->dtype();
  }
  partner.device = resolve_device(partner.device);
  return partner;
}

// The dtype in which the op gets `number`, beside a tensor of dtype `partner`.
DType number_dtype(const OpInfo& op, const Scalar& number, DType partner);
// The 0-d tensor that stands for it.
Tensor promote(const OpInfo& op, const Scalar& number, const Partner& partner);

}  // namespace oarlock::arguments
