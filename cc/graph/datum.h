// What a program computes with. Like Python's values, these carry their type with them.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cc/core/op_table.h"

namespace oarlock::graph {

// Something of the embedding language's that a program only passes along.
struct HostObject {
  virtual ~HostObject() = default;
  virtual std::string name() const = 0;
  // Of an exception class: the nearest built-in one, which a saved program raises. Else empty.
  virtual std::string builtin_exception() const = 0;
};

class Datum {
 public:
  // Lists are freed and printed by recursion, which this bounds.
  static constexpr int kMaxListDepth = 32;

  Datum() = default;  // None.
  Datum(Tensor tensor) : plain_(std::move(tensor)) {}
  Datum(Scalar number) : plain_(number) {}
  // Out of line, because each expands to a switch over every type.
  Datum(const Datum& other);
  Datum(Datum&& other) noexcept;
  Datum& operator=(const Datum& other);
  Datum& operator=(Datum&& other) noexcept;
  ~Datum();

  // Quicker forms of assignment, for a datum that is None. The source is left as None.
  void fill(Scalar number) { plain_.emplace<Scalar>(number); }
  void fill_from(Datum& source) {
    if (auto* tensor = std::get_if<Tensor>(&source.plain_)) {
      plain_.emplace<Tensor>(std::move(*tensor));
    } else if (const auto* number = source.as<Scalar>()) {
      fill(*number);
    } else {
      *this = std::move(source);
    }
    source.clear();
  }

  // Turns each kind of list that ops use into a list of data.
  static Datum from_value(Value value);
  static Datum list(std::vector<Datum> items);
  static Datum object(std::shared_ptr<HostObject> object);
  // What a variable holds on a path that never assigns it.
  static Datum undefined();

  bool is_none() const { return form_ == Form::PLAIN && as<std::monostate>(); }
  bool is_undefined() const { return form_ == Form::UNDEFINED; }
  // Null unless it is a T: Tensor, Scalar, std::string, DType or Device.
  template <class T>
  const T* as() const {
    return std::get_if<T>(&plain_);
  }
  const std::vector<Datum>* as_list() const;
  const HostObject* as_object() const;

  // These throw TypeError. Numbers may be given as tensors of one element.
  const Tensor& tensor() const;
  const std::vector<Datum>& items() const;
  Scalar number() const { return as<Scalar>() ? *as<Scalar>() : read_tensor(); }
  int64_t index() const;
  bool truth() const;

  // These change a list, after copying it if it is shared.
  void append(Datum item);
  void replace(size_t position, Datum item);
  Datum remove(size_t position);

  // Lets ops read their arguments and write their results with no copy.
  const Value& plain() const { return plain_; }
  Value& plain() { return plain_; }

  void clear() {
    plain_.emplace<std::monostate>();
    if (form_ != Form::PLAIN) [[unlikely]] {
      shared_.reset();
      form_ = Form::PLAIN;
    }
  }

  std::string type_name() const;
  [[noreturn]] void throw_not_a(const char* wanted) const;

 private:
  enum class Form : uint8_t { PLAIN, UNDEFINED, LIST, OBJECT };
  struct List;

  Scalar read_tensor() const;
  List& own_list();
  int list_depth() const;

  Value plain_;
  std::shared_ptr<void> shared_;
  Form form_ = Form::PLAIN;
};

// Whether it is a tensor, or a list with one in it at any depth.
bool holds_tensor(const Datum& datum);

// Python's repr, except that a tensor shows its type and shape.
std::string to_string(const Datum& datum);
// The shortest text that reads back as `value`, and not as an integer.
std::string format_real(double value);

}  // namespace oarlock::graph
