#include "cc/graph/arguments.h"

#include "cc/core/copy.h"
#include "cc/core/dispatch.h"
#include "cc/core/host_values.h"

namespace oarlock::arguments {
namespace {

bool fits(const Scalar& integer, DType dtype) {
  const DTypeTraits& traits = traits_of(dtype);
  if (!integer.known() || dtype == DType::INT64) return true;
  const int64_t limit = int64_t{1} << traits.digits;
  const auto value = integer.to<int64_t>();
  return value < limit && value >= (traits.kind == DTypeKind::SIGNED ? -limit : 0);
}

}  // namespace

void throw_mismatch(const char* name, const char* wanted, const std::string& given) {
  OARLOCK_THROW(TypeError, "'", name, "' must be ", wanted, ", got ", given);
}

Scalar read_number(const Tensor& tensor) {
  return ShapeOnlyGuard::active() ? Scalar::unknown(tensor.dtype()) : item_of(tensor);
}

std::vector<Scalar> read_numbers(const Tensor& vector) {
  const int64_t count = vector.numel();
  if (ShapeOnlyGuard::active()) return std::vector(count, Scalar::unknown(vector.dtype()));
  const bool is_real = is_floating(vector.dtype());
  const Tensor host = contiguous(oarlock::to_device(vector, Device::cpu()),
                                 is_real ? DType::FLOAT64 : DType::INT64);
  if (is_real) return {host.data<double>(), host.data<double>() + count};
  return {host.data<int64_t>(), host.data<int64_t>() + count};
}

int64_t to_size_or_index(const Scalar& number, const char* name) {
  const auto value = number.to<int64_t>();
  OARLOCK_CHECK(is_known(value) || !number.known(), OverflowError, "'", name,
                "' is too low: ", value);
  return value;
}

DType number_dtype(const OpInfo& op, const Scalar& number, DType partner) {
  const DType dtype = promote_with_number(partner, number);
  if (is_floating(dtype)) {
    const bool computes =
        op.numbers == NumberRule::ARITHMETIC || op.numbers == NumberRule::DIVISION;
    return computes ? traits_of(dtype).computed_in : dtype;
  }
  if (op.numbers == NumberRule::DIVISION) return DType::FLOAT32;
  const bool compares = op.numbers == NumberRule::COMPARISON && is_integer(dtype);
  return compares && !fits(number, dtype) ? DType::INT64 : dtype;
}

Tensor promote(const OpInfo& op, const Scalar& number, const Partner& partner) {
  const DType dtype = number_dtype(op, number, partner.dtype);
  const Tensor tensor = ShapeOnlyGuard::active() ? Tensor::placeholder({{}, dtype}, partner.device)
                                                 : number_tensor(number, dtype, partner.device);
  if (dtype != promote_with_number(partner.dtype, number)) tensor.mark_as_number();
  return tensor;
}

}  // namespace oarlock::arguments
