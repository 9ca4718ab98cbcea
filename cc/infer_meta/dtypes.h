// Checks of dtypes, for arguments that an op's `dtypes` key does not cover.
#pragma once

#include "cc/core/dtype.h"

namespace oarlock {

inline constexpr DTypeSet kNumberDTypes = kIntegerDTypes | kFloatingDTypes;
// Not uint8, which other libraries have taken for a mask.
inline constexpr DTypeSet kIndexDTypes = dtypes_of_kind(DTypeKind::SIGNED);

void check_dtype_among(const char* name, DType dtype, DTypeSet allowed);

// Statistics, a norm's parameters and an optimizer's state may be kept wider than their data.
void check_dtype_suits(const char* name, DType dtype, DType of_data);

}  // namespace oarlock
