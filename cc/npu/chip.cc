#include "cc/npu/chip.h"

#include <atomic>
#include <string>

#include "cc/npu/launch.h"

namespace oarlock::npu {
namespace {

constexpr int8_t kKeepType = 0;
constexpr int8_t kAllowLowerPrecision = 1;

constinit std::atomic<bool> may_reduce_precision = false;

Chip chip_named(const std::string& name) {
  // The first 910 came as 910A, 910B, 910ProB and so on. An A2's name has a digit after the B.
  const bool is_a2 = name.starts_with("Ascend910B") && name != "Ascend910B";
  if (is_a2 || name.starts_with("Ascend910_93")) return Chip::kA2;
  if (name.starts_with("Ascend950") || name.starts_with("Ascend910_95")) return Chip::k950;
  if (name.starts_with("Ascend910")) return Chip::k910;
  return name.starts_with("Ascend310P") ? Chip::k310P : Chip::kUnknown;
}

bool is_first_generation() { return chip() == Chip::k910 || chip() == Chip::k310P; }

}  // namespace

Chip chip() {
  static const Chip found = chip_named(driver::chip_name());
  return found;
}

bool saturates() { return is_first_generation(); }
bool multiplies_float32() { return !is_first_generation(); }

void set_reduced_precision_allowed(bool allowed) noexcept { may_reduce_precision = allowed; }
bool reduced_precision_allowed() noexcept { return may_reduce_precision; }

void require_chip_takes(DType dtype) {
  OARLOCK_CHECK(dtype != DType::BFLOAT16 || !is_first_generation(), Declined, "the ",
                driver::chip_name(), " has no bfloat16");
}

int8_t cube_math_type(DType dtype) {
  require_chip_takes(dtype);
  if (dtype != DType::FLOAT32) return kKeepType;
  if (may_reduce_precision) return kAllowLowerPrecision;
  OARLOCK_CHECK(multiplies_float32(), Declined, "the ", driver::chip_name(),
                " multiplies float32 only as float16, which npu.set_float32_precision(\"reduced\")",
                " allows");
  return kKeepType;
}

int8_t pooling_math_type(DType dtype) {
  return is_first_generation() ? cube_math_type(dtype) : kKeepType;
}

}  // namespace oarlock::npu
