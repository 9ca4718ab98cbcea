// A number given as an attribute: a bool, an integer or a real.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

#include "cc/core/dtype.h"

namespace oarlock {

class Scalar {
 public:
  Scalar() = default;
  template <class T>
    requires std::is_arithmetic_v<T>
  Scalar(T value) {
    if constexpr (std::floating_point<T>) {
      real_ = static_cast<double>(value);
      dtype_ = DType::FLOAT64;
    } else {
      integer_ = static_cast<int64_t>(value);
      dtype_ = std::is_same_v<T, bool> ? DType::BOOL : DType::INT64;
    }
  }

  // A number of the kind of `dtype` whose value is known only when a traced program runs.
  static Scalar unknown(DType dtype);

  bool known() const { return known_; }
  DType dtype() const { return dtype_; }  // BOOL, INT64 or FLOAT64.
  bool is_bool() const { return dtype_ == DType::BOOL; }
  bool is_integer() const { return dtype_ == DType::INT64; }
  bool is_floating() const { return dtype_ == DType::FLOAT64; }

  // Throws OverflowError if T is an integer type that cannot hold the value; a fraction is cut
  // off. An unknown number gives kUnknownDim as int64_t, and throws as any other type.
  template <class T>
  T to() const {
    if constexpr (std::is_same_v<T, int64_t>) {
      return is_integer() && known_ ? integer_ : to_integer(DType::INT64);
    } else if constexpr (oarlock::is_integer(dtype_of<T>)) {
      return static_cast<T>(to_integer(dtype_of<T>));
    } else {
      static_assert(dtype_of<T> != DType::UNDEFINED, "T must be an element type");
      if (!known_) throw_unknown();
      return is_floating() ? convert_element<T>(real_) : convert_element<T>(integer_);
    }
  }

 private:
  int64_t to_integer(DType target) const;
  [[noreturn]] static void throw_unknown();

  union {
    int64_t integer_ = 0;
    double real_;
  };
  DType dtype_ = DType::INT64;
  bool known_ = true;
};

// The dtype of a tensor combined with a number. A number is weak: it changes the tensor's type
// only if it is of a higher kind, and then to int64 or float32.
DType promote_with_number(DType tensor, const Scalar& number);

std::string to_string(const Scalar& scalar);

}  // namespace oarlock
