#include "cc/core/scalar.h"

#include "cc/core/shape.h"
#include "cc/core/unknown_value_error.h"

namespace oarlock {

Scalar Scalar::unknown(DType dtype) {
  Scalar scalar = oarlock::is_floating(dtype) ? Scalar(0.0)
                  : dtype == DType::BOOL      ? Scalar(false)
                                              : Scalar(0);
  scalar.known_ = false;
  return scalar;
}

int64_t Scalar::to_integer(DType target) const {
  if (!known_) {
    if (target != DType::INT64) throw_unknown();
    return kUnknownDim;
  }
  const bool convertible = !is_floating() || (real_ >= -0x1p63 && real_ < 0x1p63);
  const int64_t value = !convertible ? 0 : is_floating() ? static_cast<int64_t>(real_) : integer_;
  OARLOCK_CHECK(convertible && value >= lowest_integer(target) && value <= highest_integer(target),
                OverflowError, *this, " does not fit in ", target);
  return value;
}

void Scalar::throw_unknown() {
  OARLOCK_THROW(UnknownValueError,
                "this attribute must be a constant, not a value of the traced program");
}

DType promote_with_number(DType tensor, const Scalar& number) {
  if (number.is_floating() && !is_floating(tensor)) return promote_types(tensor, DType::FLOAT32);
  if (number.is_integer() && tensor == DType::BOOL) return DType::INT64;
  return tensor;
}

std::string to_string(const Scalar& scalar) {
  if (!scalar.known()) return "?";
  if (scalar.is_floating()) return join_message({scalar.to<double>()});
  if (scalar.is_bool()) return join_message({scalar.to<bool>()});
  return std::to_string(scalar.to<int64_t>());
}

}  // namespace oarlock
