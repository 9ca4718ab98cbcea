// Element types: one table of their traits, and the lattice by which they combine.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "cc/core/errors.h"

namespace oarlock {

// The order means nothing. Users may have stored the values, so a new dtype goes at the end.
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
  INT8,
  INT16,
};
using DataType = DType;  // The YAML dialect's spelling.

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr explicit DTypeSet(DType dtype) : bits_(bit(dtype)) {}
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (DType dtype : dtypes) bits_ |= bit(dtype);
  }

  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool contains(DType dtype) const { return (bits_ & bit(dtype)) != 0; }
  friend constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) { return of_bits(a.bits_ | b.bits_); }
  friend constexpr DTypeSet operator&(DTypeSet a, DTypeSet b) { return of_bits(a.bits_ & b.bits_); }
  friend constexpr bool operator==(DTypeSet a, DTypeSet b) = default;

 private:
  static constexpr uint32_t bit(DType dtype) { return uint32_t{1} << static_cast<int>(dtype); }
  static constexpr DTypeSet of_bits(uint32_t bits) {
    DTypeSet set;
    set.bits_ = bits;
    return set;
  }

  uint32_t bits_ = 0;
};

enum class DTypeKind : uint8_t { NONE, BOOLEAN, UNSIGNED, SIGNED, FLOATING };

struct DTypeTraits {
  DType dtype;
  const char* name;
  DTypeKind kind;
  uint8_t size;          // In bytes.
  uint8_t digits;        // As in std::numeric_limits: binary digits, without the sign.
  int16_t max_exponent;  // As in std::numeric_limits.
  DType computed_in;     // Wider than `dtype` if that is only stored.
  DTypeSet promotes_to;  // Its upper neighbours in the lattice.
};

namespace detail {

constexpr auto make_dtype_table() {
  using enum DType;
  using enum DTypeKind;
  // clang-format off
  return std::to_array<DTypeTraits>({
      // dtype   name         kind      size digits exponent computed_in promotes_to
      {UNDEFINED, "undefined", NONE,     0,   0,     0,      UNDEFINED,  {BOOL}},
      {BOOL,      "bool",      BOOLEAN,  1,   1,     0,      INT32,      {UINT8, INT8}},
      {UINT8,     "uint8",     UNSIGNED, 1,   8,     0,      INT32,      {INT16}},
      {INT32,     "int32",     SIGNED,   4,   31,    0,      INT32,      {INT64}},
      {INT64,     "int64",     SIGNED,   8,   63,    0,      INT64,      {FLOAT16, BFLOAT16}},
      {FLOAT16,   "float16",   FLOATING, 2,   11,    16,     FLOAT32,    {FLOAT32}},
      {BFLOAT16,  "bfloat16",  FLOATING, 2,   8,     128,    FLOAT32,    {FLOAT32}},
      {FLOAT32,   "float32",   FLOATING, 4,   24,    128,    FLOAT32,    {FLOAT64}},
      {FLOAT64,   "float64",   FLOATING, 8,   53,    1024,   FLOAT64,    {}},
      {INT8,      "int8",      SIGNED,   1,   7,     0,      INT32,      {INT16}},
      {INT16,     "int16",     SIGNED,   2,   15,    0,      INT32,      {INT32}},
  });
  // clang-format on
}

}  // namespace detail

// Indexed by DType.
inline constexpr auto kDTypeTraits = detail::make_dtype_table();

constexpr const DTypeTraits& traits_of(DType dtype) {
  return kDTypeTraits[static_cast<size_t>(dtype)];
}

// Every dtype but UNDEFINED, in the order in which messages list them: by kind, then by size.
inline constexpr auto kDTypes = [] {
  std::array<DType, kDTypeTraits.size() - 1> dtypes{};
  const auto rank = [](DType dtype) {
    return static_cast<int>(traits_of(dtype).kind) * 256 + traits_of(dtype).size;
  };
  for (size_t count = 0; count < dtypes.size(); ++count) {
    const auto dtype = static_cast<DType>(count + 1);
    size_t place = count;
    for (; place > 0 && rank(dtypes[place - 1]) > rank(dtype); --place) {
      dtypes[place] = dtypes[place - 1];
    }
    dtypes[place] = dtype;
  }
  return dtypes;
}();

constexpr DTypeSet dtypes_of_kind(DTypeKind kind) {
  DTypeSet set;
  for (DType dtype : kDTypes) {
    if (traits_of(dtype).kind == kind) set = set | DTypeSet{dtype};
  }
  return set;
}

// The groups that the `dtypes` key of an entry may name.
inline constexpr DTypeSet kAnyDType = [] {
  DTypeSet set;
  for (DType dtype : kDTypes) set = set | DTypeSet(dtype);
  return set;
}();
inline constexpr DTypeSet kFloatingDTypes = dtypes_of_kind(DTypeKind::FLOATING);
inline constexpr DTypeSet kIntegerDTypes =
    dtypes_of_kind(DTypeKind::UNSIGNED) | dtypes_of_kind(DTypeKind::SIGNED);

constexpr size_t size_of(DType dtype) { return traits_of(dtype).size; }
constexpr bool is_floating(DType dtype) { return kFloatingDTypes.contains(dtype); }
constexpr bool is_integer(DType dtype) { return kIntegerDTypes.contains(dtype); }
// float32 for the halves, int32 for narrower integers and bool, and otherwise the dtype itself.
constexpr DType compute_dtype(DType dtype) { return traits_of(dtype).computed_in; }

// For buffers that hold elements of any dtype.
inline constexpr size_t kMaxElementSize = [] {
  size_t largest = 0;
  for (DType dtype : kDTypes) largest = size_of(dtype) > largest ? size_of(dtype) : largest;
  return largest;
}();

// The range of an integer dtype.
constexpr int64_t highest_integer(DType dtype) {
  return INT64_MAX >> (63 - traits_of(dtype).digits);
}
constexpr int64_t lowest_integer(DType dtype) {
  return traits_of(dtype).kind == DTypeKind::SIGNED ? -highest_integer(dtype) - 1 : 0;
}
// Of a floating dtype.
double largest_finite(DType dtype);

namespace detail {

// The least upper bound of each pair.
inline constexpr auto kPromotions = [] {
  constexpr size_t kCount = kDTypeTraits.size();
  std::array<DTypeSet, kCount> bounds{};  // Each dtype with all that lie above it.
  for (size_t i = 0; i < kCount; ++i) {
    bounds[i] = kDTypeTraits[i].promotes_to | DTypeSet{kDTypeTraits[i].dtype};
  }
  for (size_t via = 0; via < kCount; ++via) {
    for (DTypeSet& above : bounds) {
      if (above.contains(static_cast<DType>(via))) above = above | bounds[via];
    }
  }
  std::array<std::array<DType, kCount>, kCount> table{};
  for (size_t a = 0; a < kCount; ++a) {
    for (size_t b = 0; b <= a; ++b) {
      const DTypeSet common = bounds[a] & bounds[b];
      size_t least = 0;
      while (bounds.at(least) != common) ++least;  // Does not compile unless it is a lattice.
      table[a][b] = table[b][a] = static_cast<DType>(least);
    }
  }
  return table;
}();

}  // namespace detail

// The type in which `a` and `b` are combined, as in PyTorch.
constexpr DType promote_types(DType a, DType b) {
  return detail::kPromotions[static_cast<size_t>(a)][static_cast<size_t>(b)];
}

std::string to_string(DType dtype);        // "float32"
std::string to_string(DTypeSet dtypes);    // "int16, int32 or int64"
DType parse_dtype(std::string_view name);  // Throws TypeError.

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
                                  : std::is_same_v<T, int8_t>   ? DType::INT8
                                  : std::is_same_v<T, int16_t>  ? DType::INT16
                                  : std::is_same_v<T, int32_t>  ? DType::INT32
                                  : std::is_same_v<T, int64_t>  ? DType::INT64
                                  : std::is_same_v<T, float16>  ? DType::FLOAT16
                                  : std::is_same_v<T, bfloat16> ? DType::BFLOAT16
                                  : std::is_same_v<T, float>    ? DType::FLOAT32
                                  : std::is_same_v<T, double>   ? DType::FLOAT64
                                                                : DType::UNDEFINED;

// The C++ type of compute_dtype.
template <class T>
using ComputeType =
    std::conditional_t<compute_dtype(dtype_of<T>) == DType::FLOAT32, float,
                       std::conditional_t<compute_dtype(dtype_of<T>) == DType::INT32, int32_t, T>>;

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

// The same among all of kDTypes. Releases add to those, so `body` must assume nothing of T.
template <class Body>
void visit_element_type(DType dtype, Body&& body) {
  visit_dtype<float, double, int64_t, int32_t, bool, uint8_t, float16, bfloat16, int8_t, int16_t>(
      dtype, body);
}

// These two stay at the eight dtypes of release 0.1, since code that was written for those may not
// compile for others. To take every dtype, use kDTypes and visit_element_type.
inline constexpr DType kAllDTypes[] = {DType::BOOL,    DType::UINT8,   DType::INT32,
                                       DType::INT64,   DType::FLOAT16, DType::BFLOAT16,
                                       DType::FLOAT32, DType::FLOAT64};
template <class Body>
void visit_any_dtype(DType dtype, Body&& body) {
  visit_dtype<float, double, int64_t, int32_t, bool, uint8_t, float16, bfloat16>(dtype, body);
}

}  // namespace oarlock
