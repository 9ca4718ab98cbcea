// The dtypes that an argument of an op may have.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cc/core/dtype.h"

namespace oarlock {

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr explicit DTypeSet(DType dtype) : bits_(uint32_t{1} << static_cast<int>(dtype)) {}

  template <class Predicate>
  static constexpr DTypeSet where(Predicate belongs) {
    DTypeSet found;
    for (const DType dtype : kAllDTypes) {
      if (belongs(dtype)) found = found | DTypeSet(dtype);
    }
    return found;
  }

  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool contains(DType dtype) const { return (bits_ & DTypeSet(dtype).bits_) != 0; }
  std::vector<DType> members() const;

  friend constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) {
    a.bits_ |= b.bits_;
    return a;
  }

 private:
  uint32_t bits_ = 0;
};

// The groups that the `dtypes` key of an entry may name.
inline constexpr DTypeSet kFloatingDTypes = DTypeSet::where(is_floating);
inline constexpr DTypeSet kIntegerDTypes = DTypeSet::where(is_integer);
inline constexpr DTypeSet kAnyDType = DTypeSet::where([](DType) { return true; });

std::string to_string(DTypeSet dtypes);  // "int32 or int64"

}  // namespace oarlock
