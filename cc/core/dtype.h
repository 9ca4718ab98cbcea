// Element types, and the rules that combine them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "cc/core/errors.h"

namespace oarlock {

// In order of promotion.
enum class DType : uint8_t {
  UNDEFINED,
  BOOL,
  UINT8,
  INT32,
  INT64,
  FLOAT16,
  BFLOAT16,
  FLOAT32,
  FLOAT64,
};
using DataType = DType;  // The YAML dialect's spelling.

inline constexpr DType kAllDTypes[] = {DType::BOOL,    DType::UINT8,   DType::INT32,
                                       DType::INT64,   DType::FLOAT16, DType::BFLOAT16,
                                       DType::FLOAT32, DType::FLOAT64};

using float16 = _Float16;

// The upper half of a float. It is stored and converted, never computed with.
struct bfloat16 {
  bfloat16() = default;
  explicit bfloat16(float value) {
    const auto wide = std::bit_cast<uint32_t>(value);
    const uint32_t nearest_even = wide + 0x7FFF + ((wide >> 16) & 1);
    bits = static_cast<uint16_t>(value != value ? 0x7FC0 : nearest_even >> 16);
  }
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

template <class T>
inline constexpr DType dtype_of = std::is_same_v<T, bool>       ? DType::BOOL
                                  : std::is_same_v<T, uint8_t>  ? DType::UINT8
                                  : std::is_same_v<T, int32_t>  ? DType::INT32
                                  : std::is_same_v<T, int64_t>  ? DType::INT64
                                  : std::is_same_v<T, float16>  ? DType::FLOAT16
                                  : std::is_same_v<T, bfloat16> ? DType::BFLOAT16
                                  : std::is_same_v<T, float>    ? DType::FLOAT32
                                  : std::is_same_v<T, double>   ? DType::FLOAT64
                                                                : DType::UNDEFINED;

constexpr size_t size_of(DType dtype) {
  constexpr uint8_t kSizes[] = {0, 1, 1, 4, 8, 2, 2, 4, 8};
  return kSizes[static_cast<size_t>(dtype)];
}
constexpr bool is_floating(DType dtype) { return dtype >= DType::FLOAT16; }
constexpr bool is_integer(DType dtype) { return dtype >= DType::UINT8 && dtype <= DType::INT64; }

// The type in which `a` and `b` are combined, as in PyTorch.
constexpr DType promote_types(DType a, DType b) {
  const DType low = a < b ? a : b;
  const DType high = a < b ? b : a;
  return low == DType::FLOAT16 && high == DType::BFLOAT16 ? DType::FLOAT32 : high;
}

std::string to_string(DType dtype);        // "float32"
DType parse_dtype(std::string_view name);  // Throws TypeError.

// static_cast between any two element types.
template <class To, class From>
To convert_element(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<To, bfloat16> || std::is_same_v<From, bfloat16>) {
    return static_cast<To>(static_cast<float>(value));
  } else {
    return static_cast<To>(value);
  }
}

[[noreturn]] void throw_unsupported_dtype(DType given, std::initializer_list<DType> supported);

// Calls `body.operator()<T>()` for the T among `Ts` that `dtype` names, or throws TypeError:
//   visit_dtype<float, double>(x.dtype(), [&]<class T>() { ... x.data<T>() ... });
template <class... Ts, class Body>
void visit_dtype(DType dtype, Body&& body) {
  const bool found = ((dtype == dtype_of<Ts> && (body.template operator()<Ts>(), true)) || ...);
  if (!found) throw_unsupported_dtype(dtype, {dtype_of<Ts>...});
}

template <class Body>
void visit_any_dtype(DType dtype, Body&& body) {
  visit_dtype<float, double, int64_t, int32_t, bool, uint8_t, float16, bfloat16>(dtype, body);
}

}  // namespace oarlock
