#include "cc/core/dtype.h"

#include <span>

namespace oarlock {
namespace {

std::string list_of(std::span<const DType> dtypes) {
  std::string names;
  for (DType dtype : dtypes) {
    if (!names.empty()) names += ", ";
    names += to_string(dtype);
  }
  return names;
}

}  // namespace

std::string to_string(DType dtype) {
  constexpr const char* kNames[] = {"undefined", "bool",     "uint8",   "int32",  "int64",
                                    "float16",   "bfloat16", "float32", "float64"};
  return kNames[static_cast<size_t>(dtype)];
}

DType parse_dtype(std::string_view name) {
  for (DType dtype : kAllDTypes) {
    if (name == to_string(dtype)) return dtype;
  }
  OARLOCK_THROW(TypeError, "unknown dtype '", name, "'; the dtypes are ", list_of(kAllDTypes));
}

void throw_unsupported_dtype(DType given, std::initializer_list<DType> supported) {
  OARLOCK_THROW(TypeError, "expected a dtype among ", list_of(supported), ", got ", given);
}

}  // namespace oarlock
