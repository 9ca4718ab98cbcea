#include "cc/core/copy.h"
#include "cc/infer_meta/numeric.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::cpu {
namespace {

// Halves are compared in float32, so what a half cannot hold, such as 0.1, is rounded to one first.
Tensor rounded_to(DType dtype, const Tensor& x) {
  const bool fits = dtype == compute_dtype(dtype) || x.element_size() == 1 || is_integer(dtype);
  return fits ? x : to_dtype(x, dtype);
}

void compare(LoopFinder find, const Tensor& x, const Tensor& y, const Tensor& out) {
  const DType dtype = comparison_type(x.meta(), y.meta());
  test_elements(find, dtype, {rounded_to(dtype, x), rounded_to(dtype, y)}, out);
}

void classify(LoopFinder find, bool for_integers, const Tensor& x, const Tensor& out) {
  if (is_floating(x.dtype())) return test_elements(find, x.dtype(), {x}, out);
  fill_with(out, for_integers);
}

}  // namespace

void equal(const Tensor& x, const Tensor& y, Tensor* out) {
  compare(&span_loop<Loop::equal>, x, y, *out);
}
void not_equal(const Tensor& x, const Tensor& y, Tensor* out) {
  compare(&span_loop<Loop::not_equal>, x, y, *out);
}
void less_than(const Tensor& x, const Tensor& y, Tensor* out) {
  compare(&span_loop<Loop::less_than>, x, y, *out);
}
void less_equal(const Tensor& x, const Tensor& y, Tensor* out) {
  compare(&span_loop<Loop::less_equal>, x, y, *out);
}
void greater_than(const Tensor& x, const Tensor& y, Tensor* out) { less_than(y, x, out); }
void greater_equal(const Tensor& x, const Tensor& y, Tensor* out) { less_equal(y, x, out); }

void bitwise_and(const Tensor& x, const Tensor& y, Tensor* out) {
  map<Loop::bitwise_and>({x, y}, *out);
}
void bitwise_or(const Tensor& x, const Tensor& y, Tensor* out) {
  map<Loop::bitwise_or>({x, y}, *out);
}
void bitwise_xor(const Tensor& x, const Tensor& y, Tensor* out) {
  map<Loop::bitwise_xor>({x, y}, *out);
}
void bitwise_not(const Tensor& x, Tensor* out) { map<Loop::bitwise_not>({x}, *out); }

void logical_and(const Tensor& x, const Tensor& y, Tensor* out) {
  bitwise_and(truth_of(x), truth_of(y), out);
}
void logical_or(const Tensor& x, const Tensor& y, Tensor* out) {
  bitwise_or(truth_of(x), truth_of(y), out);
}
void logical_xor(const Tensor& x, const Tensor& y, Tensor* out) {
  bitwise_xor(truth_of(x), truth_of(y), out);
}
void logical_not(const Tensor& x, Tensor* out) { bitwise_not(truth_of(x), out); }

void isnan(const Tensor& x, Tensor* out) { classify(&span_loop<Loop::isnan>, false, x, *out); }
void isinf(const Tensor& x, Tensor* out) { classify(&span_loop<Loop::isinf>, false, x, *out); }
void isfinite(const Tensor& x, Tensor* out) { classify(&span_loop<Loop::isfinite>, true, x, *out); }

void isclose(const Tensor& x, const Tensor& y, double rtol, double atol, bool equal_nan,
             Tensor* out) {
  const DType common = result_type(x.meta(), y.meta());
  test_elements(&span_loop<Loop::isclose>, is_floating(common) ? common : DType::FLOAT64,
                {x, y, rtol, atol}, *out);
  if (!equal_nan) return;
  Tensor x_is_nan = Tensor::empty(x.shape(), DType::BOOL);
  Tensor y_is_nan = Tensor::empty(y.shape(), DType::BOOL);
  isnan(x, &x_is_nan);
  isnan(y, &y_is_nan);
  bitwise_or(*out, mapped<Loop::bitwise_and>({x_is_nan, y_is_nan}, *out), out);
}

void allclose(const Tensor& x, const Tensor& y, double rtol, double atol, bool equal_nan,
              Tensor* out) {
  Tensor close = Tensor::empty(broadcast_shapes(x.shape(), y.shape()), DType::BOOL);
  isclose(x, y, rtol, atol, equal_nan, &close);
  fill_with(*out, all_true(close));
}

void equal_all(const Tensor& x, const Tensor& y, Tensor* out) {
  if (x.shape() != y.shape()) return fill_with(*out, false);
  Tensor same = Tensor::empty(x.shape(), DType::BOOL);
  equal(x, y, &same);
  fill_with(*out, all_true(same));
}

}  // namespace oarlock::cpu
