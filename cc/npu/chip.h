// What differs between Ascend chips.
#pragma once

#include <cstdint>

#include "cc/core/dtype.h"

namespace oarlock::npu {

// The A3 counts as an A2. An unknown chip is asked for everything, and may refuse.
enum class Chip : uint8_t { kUnknown, k910, k310P, kA2, k950 };

// CANN names only the first device's, so all are taken to be alike.
Chip chip();

// Whether arithmetic gives the largest finite number for infinity, and 0 for NaN.
bool saturates();
// Whether products and convolutions can keep all of float32's precision.
bool multiplies_float32();

// Whether products and convolutions of float32 may round their operands: to HF32, or on the 910 and
// 310P, which have no other way, to float16. For the whole process.
void set_reduced_precision_allowed(bool allowed) noexcept;
bool reduced_precision_allowed() noexcept;

// These throw Declined (see launch.h) if the chip cannot compute in `dtype`.
void require_chip_takes(DType dtype);
// The cubeMathType for a product or a convolution.
int8_t cube_math_type(DType dtype);
// The same for average pooling, which is only a product on the 910 and 310P.
int8_t pooling_math_type(DType dtype);

}  // namespace oarlock::npu
