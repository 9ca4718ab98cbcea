// Element-wise ops that choose among their operands, or rescale another op.
#include <numbers>

#include "cc/composite/common.h"
#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::composite {
namespace {

constexpr double kPi = std::numbers::pi;

// `formula(x)`, worked out in a wide float and rounded once.
template <class Formula>
Tensor as_float(const Tensor& x, Formula formula) {
  const DType dtype = floating_type(x.dtype());
  return with_dtype(formula(widened(x, dtype)), dtype);
}

// `formula(x, y)` likewise, with a result of `dtype`.
template <class Formula>
Tensor rounded_to(DType dtype, const Tensor& x, const Tensor& y, Formula formula) {
  return with_dtype(formula(widened(x, dtype), widened(y, dtype)), dtype);
}

DType common_dtype(const Tensor& x, const Tensor& y) { return result_type(x.meta(), y.meta()); }

}  // namespace

Tensor deg2rad(const Tensor& x) {
  return as_float(x, [](const Tensor& degrees) { return degrees * (kPi / 180); });
}

Tensor rad2deg(const Tensor& x) {
  return as_float(x, [](const Tensor& radians) { return radians * (180 / kPi); });
}

Tensor frac(const Tensor& x) { return is_floating(x.dtype()) ? fractional_part(x) : x - trunc(x); }

Tensor stanh(const Tensor& x, const Scalar& scale_a, const Scalar& scale_b) {
  return as_float(x, [&](const Tensor& v) { return scale(tanh(scale(v, scale_a)), scale_b); });
}

Tensor sinc(const Tensor& x) {
  return as_float(x, [](const Tensor& v) {
    // Near 0 the quotient's derivatives cancel, and the series is exact to rounding.
    const Tensor is_small = abs(v) < 1e-3;
    const Tensor angle = replaced(v, is_small, 1) * kPi;
    const Tensor squared = square(only_where(is_small, v) * kPi);
    return where(is_small, squared * (squared * (1.0 / 120) + -1.0 / 6) + 1.0, sin(angle) / angle);
  });
}

Tensor logit(const Tensor& x, const std::vector<Scalar>& eps) {
  const double margin = value_or(given_or("eps", eps, 0), 0);
  return as_float(x, [&](const Tensor& v) {
    const Tensor chance = margin == 0 ? v : clip(v, margin, 1 - margin);
    return log(chance / (1.0 - chance));
  });
}

Tensor isposinf(const Tensor& x) { return isinf(x) & (x > 0.0); }

Tensor isneginf(const Tensor& x) { return isinf(x) & (x < 0.0); }

Tensor signbit(const Tensor& x) {
  if (!is_floating(x.dtype())) return x < 0.0;
  return logical_or(x < 0.0, reciprocal(x) < 0.0);
}

Tensor copysign(const Tensor& x, const Tensor& y) {
  if (is_floating(x.dtype()) && x.dtype() == y.dtype()) return with_sign(x, y);
  const Tensor size = abs(with_dtype(x, common_dtype(x, y)));
  return where(oarlock::signbit(y), -size, size);
}

Tensor heaviside(const Tensor& x, const Tensor& y) {
  const DType dtype = common_dtype(x, y);
  return where(equals(x, 0), with_dtype(y, dtype), with_dtype(x > 0.0, dtype));
}

Tensor fmax(const Tensor& x, const Tensor& y) {
  return where(logical_or(greater_equal(x, y), isnan(y)), x, y);
}

Tensor fmin(const Tensor& x, const Tensor& y) {
  return where(logical_or(less_equal(x, y), isnan(y)), x, y);
}

Tensor ldexp(const Tensor& x, const Tensor& y) {
  const DType dtype = floating_type(common_dtype(x, y));
  if (is_constant_on_host(x) && is_constant_on_host(y)) {
    const Tensor out = Tensor::empty(broadcast_shapes(x.shape(), y.shape()), dtype);
    cpu::map<cpu::Loop::times_power_of_two>({x, y}, out);
    return out;
  }
  return rounded_to(dtype, x, y, [](const Tensor& a, const Tensor& b) {
    // In two steps, since 2 ** y may overflow where the result does not.
    const Tensor half = floor(b * 0.5);
    return a * pow(number(2, b), half) * pow(number(2, b), b - half);
  });
}

Tensor add_scaled(const Tensor& x, const Tensor& y, const Scalar& alpha) {
  const DType dtype = promote_with_number(common_dtype(x, y), alpha);
  return rounded_to(dtype, x, y, [&](const Tensor& a, const Tensor& b) {
    if (value_or(alpha, 1) == 1) return a + b;
    return is_floating(dtype) ? plus_multiple(a, b, alpha) : a + scale(b, alpha);
  });
}

Tensor subtract_scaled(const Tensor& x, const Tensor& y, const Scalar& alpha) {
  const DType dtype = promote_with_number(common_dtype(x, y), alpha);
  return rounded_to(dtype, x, y, [&](const Tensor& a, const Tensor& b) {
    if (value_or(alpha, 1) == 1) return a - b;
    return is_floating(dtype) ? plus_multiple(a, b, -alpha.to<double>()) : a - scale(b, alpha);
  });
}

Tensor divide_rounded(const Tensor& x, const Tensor& y, const std::string& rounding_mode) {
  const DType dtype = common_dtype(x, y);
  if (rounding_mode.empty()) {
    return rounded_to(floating_type(dtype), x, y, [](auto a, auto b) { return a / b; });
  }
  OARLOCK_CHECK(rounding_mode == "floor" || rounding_mode == "trunc", ValueError,
                "rounding_mode must be None, 'floor' or 'trunc', got '", rounding_mode, "'");
  return rounded_to(dtype, x, y, [&](const Tensor& a, const Tensor& b) {
    if (rounding_mode == "floor") return floor_divide(a, b);
    if (is_floating(dtype)) return truncated_quotient(a, b);
    const Tensor below = floor_divide(a, b);
    return below + with_dtype((below < 0.0) & not_equal(below * b, a), dtype);
  });
}

Tensor& increment_(Tensor& x, const Scalar& value) {
  OARLOCK_CHECK(dims_agree(x.numel(), 1), ValueError, "expected one element, got ", x.shape());
  return add_(x, number(value, x));
}

}  // namespace oarlock::composite
