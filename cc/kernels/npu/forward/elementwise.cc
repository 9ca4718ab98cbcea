// The element-wise ops that are more than one operator or a formula.

#include <algorithm>
#include <cmath>

#include "cc/core/host_values.h"
#include "cc/core/random.h"
#include "cc/infer_meta/numeric.h"
#include "cc/kernels/npu/forward/arithmetic.h"
#include "cc/npu/later_checks.h"

namespace oarlock::npu {
namespace {

constexpr DTypeSet kArithmetic = kFloats | kWideIntegers;

void complain_of_zero_divisor() {
  OARLOCK_THROW(ZeroDivisionError, "an earlier op on the NPU divided an integer by zero");
}

// `y` in the working dtype. With an integer `result`, a zero is reported, at once or later.
Tensor checked_divisor(const Tensor& y, const Work& work, DType result) {
  const Tensor divisor = work.input(y);
  if (is_floating(result)) return divisor;
  if (const Tensor known = values_on_host(y); known.defined()) {
    const Tensor nonzero = contiguous(to_dtype(known, result), DType::BOOL);
    const bool* first = nonzero.data<bool>();
    OARLOCK_CHECK(std::count(first, first + nonzero.numel(), false) == 0, ZeroDivisionError,
                  "integer division by zero");
    return divisor;
  }
  const Tensor is_zero = tested(&equal, divisor, 0);
  check_later(is_zero, &complain_of_zero_divisor);
  return replaced(divisor, is_zero, 1);
}

void floor_divide_integers(const Tensor& x, const Tensor& y, Tensor* out) {
  Work work(out->dtype(), kWideIntegers);
  const Tensor divisor = checked_divisor(y, work, out->dtype());
  run(aclnn::kFloorDivide, work.input(x), divisor, work.output(out));
  work.finish();
}

// A bound beyond the range of an integer dtype, such as the default, is no bound.
Scalar bound_in(DType dtype, const Scalar& bound) {
  const double value = bound.to<double>();
  OARLOCK_CHECK(!std::isnan(value), Declined, "a bound is NaN");
  if (is_floating(dtype)) return value;
  if (dtype == DType::INT64 && !bound.is_floating()) return bound.to<int64_t>();
  if (value <= static_cast<double>(lowest_integer(dtype))) return lowest_integer(dtype);
  if (value >= static_cast<double>(highest_integer(dtype))) return highest_integer(dtype);
  return bound.to<int64_t>();
}

void make_whole(const aclnn::Operator<Tensor, Tensor>& op, const Tensor& x, const Tensor& out) {
  is_floating(x.dtype()) ? run(op, x, out) : copy_into(out, x);
}

// True with a chance of 1 - p.
void draw_kept(const Tensor& mask, double p) {
  constexpr int64_t kBitsAtOnce = 128;
  const auto seed = static_cast<int64_t>(next_random_stream().bits(0) >> 1);
  if (p == 0 || p == 1) return fill_with(mask, p == 0);
  const int64_t count = mask.numel();
  const int64_t bytes = (count + kBitsAtOnce - 1) / kBitsAtOnce * (kBitsAtOnce / 8);
  const Tensor bits = empty_like(mask, {bytes}, DType::UINT8);
  const Tensor ones = empty_like(mask, {count}, DType::FLOAT32);
  const Tensor kept = empty_like(ones);
  fill_with(ones, 1);
  // Every call has a seed of its own, so the offset can stay at 0.
  run(aclnn::kDropoutGenMask, {count}, p, seed, 0, bits);
  run(aclnn::kDropoutDoMask, ones, bits, p, kept);
  copy_into(flat(mask), kept);
}

}  // namespace

void floor_divide(const Tensor& x, const Tensor& y, Tensor* out) {
  if (!is_floating(out->dtype())) return floor_divide_integers(x, y, out);
  // By the remainder, as in Python: the floor of a rounded quotient may be too high.
  const Tensor dividend = converted(x, DType::FLOAT32);
  const Tensor rest = mapped(&remainder, dividend, y);
  Tensor whole = empty_like(rest);
  run(aclnn::kRound, (dividend - rest) / y, whole);
  where(tested(&equal, y, 0), dividend / y, replaced(whole, tested(&isinf, rest), -1), out);
}

void remainder(const Tensor& x, const Tensor& y, Tensor* out) {
  Work work(out->dtype(), kArithmetic, {{"x", x}, {"y", y}});
  const Tensor divisor = checked_divisor(y, work, out->dtype());
  // CANN vouches for an int32 remainder only up to 2^24. The operator narrows its own result.
  const DType exact = out->dtype() == DType::INT32 ? DType::INT64 : work.dtype();
  run(aclnn::kRemainderTensorTensor, converted(work.input(x), exact), converted(divisor, exact),
      work.output(out));
  work.finish();
}

void scale(const Tensor& x, const Scalar& factor, const Scalar& bias, bool bias_after_scale,
           Tensor* out) {
  const DType wide = compute_dtype(out->dtype());
  for (const Scalar& each : {factor, bias}) {
    OARLOCK_CHECK(is_floating(wide) || each.to<double>() == std::floor(each.to<double>()), Declined,
                  "integers cannot hold ", each);
  }
  const Tensor times = number_tensor(factor, wide, x.device());
  const Tensor plus = number_tensor(bias, wide, x.device());
  if (bias.to<double>() == 0) return multiply(x, times, out);
  if (factor.to<double>() == 1) return add(x, plus, out);
  bias_after_scale ? add(widened(x) * times, plus, out) : multiply(widened(x) + plus, times, out);
}

void clip(const Tensor& x, const Scalar& min, const Scalar& max, Tensor* out) {
  const Tensor result = flat(*out);
  Work work(out->dtype(), kArithmetic);
  run(aclnn::kClamp, work.input(flat(x)), bound_in(out->dtype(), min), bound_in(out->dtype(), max),
      work.output(&result));
  work.finish();
}

// The operator takes no 0-d tensor.
void sign(const Tensor& x, Tensor* out) {
  const Tensor result = flat(*out);
  Work work(out->dtype(), kArithmetic);
  run(aclnn::kSign, work.input(flat(x)), work.output(&result));
  work.finish();
}

void floor(const Tensor& x, Tensor* out) { make_whole(aclnn::kFloor, x, *out); }
void ceil(const Tensor& x, Tensor* out) { make_whole(aclnn::kCeil, x, *out); }
void trunc(const Tensor& x, Tensor* out) { make_whole(aclnn::kTrunc, x, *out); }

void round(const Tensor& x, int decimals, Tensor* out) {
  OARLOCK_CHECK(decimals == 0, Declined, "it rounds only to whole numbers");
  make_whole(aclnn::kRound, x, *out);
}

void isfinite(const Tensor& x, Tensor* out) {
  is_floating(x.dtype()) ? run(aclnn::kIsFinite, x, *out) : fill_with(*out, true);
}

void isinf(const Tensor& x, Tensor* out) {
  if (!is_floating(x.dtype())) return fill_with(*out, false);
  equal(mapped(&abs, x), number(INFINITY, x), out);
}

void isclose(const Tensor& x, const Tensor& y, double rtol, double atol, bool equal_nan,
             Tensor* out) {
  const Tensor first = widened(x);
  const Tensor second = widened(y);
  const Tensor distance = mapped(&abs, first - second);
  Tensor close = tested(&less_equal, distance, mapped(&abs, second) * rtol + atol);
  close = (close & tested(&isfinite, distance)) | tested(&equal, first, second);
  copy_into(*out, equal_nan ? close | (tested(&isnan, x) & tested(&isnan, y)) : close);
}

void allclose(const Tensor& x, const Tensor& y, double rtol, double atol, bool equal_nan,
              Tensor* out) {
  Tensor close = empty_like(*out, broadcast_shapes(x.shape(), y.shape()));
  isclose(x, y, rtol, atol, equal_nan, &close);
  all(close, {}, false, out);
}

void equal_all(const Tensor& x, const Tensor& y, Tensor* out) {
  x.shape() == y.shape() ? all(tested(&equal, x, y), {}, false, out) : fill_with(*out, false);
}

void dropout(const Tensor& x, double p, bool upscale, Tensor* out, Tensor* mask) {
  draw_kept(*mask, p);
  where(*mask, upscale && p < 1 ? x * (1 / (1 - p)) : x, number(0, x), out);
}

}  // namespace oarlock::npu
