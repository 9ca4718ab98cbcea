#include <cmath>
#include <limits>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::cpu {
namespace {

// Before anything is written, so that an in-place form that fails leaves its target as it was.
void check_divisor(const Tensor& y, const Tensor& out) {
  OARLOCK_CHECK(is_floating(out.dtype()) || out.numel() == 0 || all_true(to_dtype(y, out.dtype())),
                ZeroDivisionError, "integer division by zero");
}

void check_whole_for_integers(const char* name, const Scalar& number, DType dtype) {
  const double value = number.to<double>();
  OARLOCK_CHECK(is_floating(dtype) || value == std::floor(value), TypeError, name, " is ", number,
                ", which x of dtype ", dtype, " cannot hold; cast x to a floating-point dtype");
}

// A bound beyond the range of an integer dtype, such as the default, is no bound.
Scalar bound_for(const Scalar& bound, DType dtype) {
  if (is_floating(dtype)) return bound;
  Scalar result;
  visit_dtype<int64_t, int32_t, uint8_t>(dtype, [&]<class T>() {
    using Limits = std::numeric_limits<T>;
    const double value = bound.to<double>();
    const bool exact = dtype == DType::INT64 && !bound.is_floating();
    result = exact                                         ? bound
             : value <= static_cast<double>(Limits::min()) ? Scalar(Limits::min())
             : value >= static_cast<double>(Limits::max()) ? Scalar(Limits::max())
                                                           : bound;
  });
  return result;
}

}  // namespace

void add(const Tensor& x, const Tensor& y, Tensor* out) { map<Loop::add>({x, y}, *out); }
void subtract(const Tensor& x, const Tensor& y, Tensor* out) { map<Loop::subtract>({x, y}, *out); }
void multiply(const Tensor& x, const Tensor& y, Tensor* out) { map<Loop::multiply>({x, y}, *out); }
void divide(const Tensor& x, const Tensor& y, Tensor* out) { map<Loop::divide>({x, y}, *out); }
void maximum(const Tensor& x, const Tensor& y, Tensor* out) { map<Loop::maximum>({x, y}, *out); }
void minimum(const Tensor& x, const Tensor& y, Tensor* out) { map<Loop::minimum>({x, y}, *out); }
void pow(const Tensor& x, const Tensor& y, Tensor* out) {
  map<Loop::pow>({x, y}, *out, Grain::kCostly);
}
void atan2(const Tensor& x, const Tensor& y, Tensor* out) {
  map<Loop::atan2>({x, y}, *out, Grain::kCostly);
}

void floor_divide(const Tensor& x, const Tensor& y, Tensor* out) {
  check_divisor(y, *out);
  map<Loop::floor_divide>({x, y}, *out, Grain::kCostly);
}

void remainder(const Tensor& x, const Tensor& y, Tensor* out) {
  check_divisor(y, *out);
  map<Loop::remainder>({x, y}, *out, Grain::kCostly);
}

void neg(const Tensor& x, Tensor* out) { map<Loop::neg>({x}, *out); }
void abs(const Tensor& x, Tensor* out) { map<Loop::abs>({x}, *out); }
void sign(const Tensor& x, Tensor* out) { map<Loop::sign>({x}, *out); }
void square(const Tensor& x, Tensor* out) { map<Loop::square>({x}, *out); }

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
