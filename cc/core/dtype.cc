#include "cc/core/dtype.h"

#include <algorithm>
#include <cmath>

namespace oarlock {

static_assert(std::ranges::all_of(kDTypeTraits,
                                  [](const DTypeTraits& row) {
                                    return &traits_of(row.dtype) == &row;
                                  }),
              "the table must be in the order of the enum");

double largest_finite(DType dtype) {
  const DTypeTraits& traits = traits_of(dtype);
  return std::ldexp(1 - std::ldexp(1.0, -traits.digits), traits.max_exponent);
}

std::string to_string(DType dtype) { return traits_of(dtype).name; }

std::string to_string(DTypeSet dtypes) {
  std::string names;
  for (DType dtype : kDTypes) {
    if (!dtypes.contains(dtype)) continue;
    if (!names.empty()) names += ", ";
    names += traits_of(dtype).name;
  }
  const size_t last_comma = names.rfind(',');
  return last_comma == std::string::npos ? names : names.replace(last_comma, 1, " or");
}

DType parse_dtype(std::string_view name) {
  for (DType dtype : kDTypes) {
    if (name == traits_of(dtype).name) return dtype;
  }
  OARLOCK_THROW(TypeError, "unknown dtype '", name, "'; expected ", to_string(kAnyDType));
}

void throw_unsupported_dtype(DType given, std::initializer_list<DType> supported) {
  OARLOCK_THROW(TypeError, "expected the dtype ", to_string(DTypeSet(supported)), ", got ", given);
}

}  // namespace oarlock
