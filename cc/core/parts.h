// Finding out which ops a composite is made of.
//
// In the scope of a PartsGuard, ops run their shape rules alone, and each one that has a kernel
// tells the listener of its call. A composite may branch on a size, so the parts that it calls for
// some sizes prove nothing about others.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "cc/core/api_types.h"
#include "cc/core/dispatch.h"
#include "cc/core/op_table.h"

namespace oarlock {

class PartListener {
 public:
  virtual ~PartListener() = default;
  // `op` is a name of the op tables. The outputs are without the intermediate ones.
  virtual void heard(const char* op, std::vector<Value> arguments, std::vector<Value> outputs) = 0;
};

class PartsGuard {
 public:
  explicit PartsGuard(PartListener& listener);
  ~PartsGuard();

 private:
  ShapeOnlyGuard shape_only_;
  PartListener* previous_;
};

namespace detail {

extern thread_local constinit PartListener* part_listener;

std::string name_of(DataLayout layout);

// A reference to an argument or an output of the API, which can be boxed.
class Boxable {
 public:
  template <class T>
  Boxable(const T& value)
      : address_(&value), box_([](const void* at) { return box(*static_cast<const T*>(at)); }) {}

  Value boxed() const { return box_(address_); }

 private:
  template <class T>
  static Value box(const std::optional<T>& value) {
    return value ? box(*value) : Value();
  }
  template <class T>
  static Value box(const T& value) {
    if constexpr (std::is_same_v<T, Tensor>) {
      return value.defined() ? Value(value) : Value();
    } else if constexpr (std::is_same_v<T, DataLayout>) {
      return name_of(value);
    } else if constexpr (std::is_arithmetic_v<T>) {
      return Scalar(value);
    } else if constexpr (std::is_same_v<T, std::vector<int>> ||
                         std::is_same_v<T, std::vector<int64_t>>) {
      IntArray entries;
      for (const int64_t entry : value) entries.push_back(entry);
      return entries;
    } else if constexpr (std::is_constructible_v<Value, T>) {
      return value;
    } else {
      std::vector<Scalar> entries;
      for (const typename T::value_type entry : value) entries.emplace_back(entry);
      return entries;
    }
  }

  const void* address_;
  Value (*box_)(const void*);
};

// Needs a listener.
void tell_of_part(const char* op, std::initializer_list<Boxable> arguments,
                  std::initializer_list<Boxable> outputs);

}  // namespace detail
}  // namespace oarlock
