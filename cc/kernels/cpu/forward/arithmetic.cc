// The kernels that check or adjust their arguments before the loop of their formula runs.
#include <cmath>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::cpu {
namespace {

// Before anything is written, so that an in-place form that fails leaves its target as it was.
void check_divisor(const Tensor& y, const Tensor& out) {
  if (is_floating(out.dtype()) || out.numel() == 0) return;
  // Only a tensor with no dimensions can be wider than the result.
  OARLOCK_CHECK(all_true(truth_of(y.rank() == 0 ? to_dtype(y, out.dtype()) : y)), ZeroDivisionError,
                "integer division by zero");
}

void check_whole_for_integers(const char* name, const Scalar& number, DType dtype) {
  const double value = number.to<double>();
  OARLOCK_CHECK(is_floating(dtype) || value == std::floor(value), TypeError, name, " is ", number,
                ", which x of dtype ", dtype, " cannot hold; cast x to a floating-point dtype");
}

// A bound beyond the range of an integer dtype, such as the default, is no bound.
Scalar bound_for(const Scalar& bound, DType dtype) {
  if (is_floating(dtype)) return bound;
  if (dtype == DType::INT64 && !bound.is_floating()) return bound;
  const double value = bound.to<double>();
  if (value <= static_cast<double>(lowest_integer(dtype))) return lowest_integer(dtype);
  if (value >= static_cast<double>(highest_integer(dtype))) return highest_integer(dtype);
  return bound;
}

}  // namespace

void floor_divide(const Tensor& x, const Tensor& y, Tensor* out) {
  check_divisor(y, *out);
  map<Loop::floor_divide>({x, y}, *out, Grain::kCostly);
}

void remainder(const Tensor& x, const Tensor& y, Tensor* out) {
  check_divisor(y, *out);
  map<Loop::remainder>({x, y}, *out, Grain::kCostly);
}

void scale(const Tensor& x, const Scalar& scale, const Scalar& bias, bool bias_after_scale,
           Tensor* out) {
  check_whole_for_integers("scale", scale, x.dtype());
  check_whole_for_integers("bias", bias, x.dtype());
  map<Loop::scale>({x, scale, bias, bias_after_scale}, *out);
}

void clip(const Tensor& x, const Scalar& min, const Scalar& max, Tensor* out) {
  map<Loop::clip>({x, bound_for(min, out->dtype()), bound_for(max, out->dtype())}, *out);
}

}  // namespace oarlock::cpu
