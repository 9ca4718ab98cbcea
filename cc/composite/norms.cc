// Lengths of vectors, and what is made from them.
#include <cmath>

#include "cc/composite/host_sums.h"
#include "cc/core/unknown_value_error.h"
#include "cc/kernels/cpu/common/distances.h"

namespace oarlock::composite {
namespace {

// For x >= 0. Its gradient at 0 is 0, as in PyTorch's norms, where a bare power's may be infinite.
Tensor power(const Tensor& x, double exponent) {
  if (exponent == 1) return x;
  const Tensor is_zero = equals(x, 0);
  const Tensor base = replaced(x, is_zero, 1);
  const Tensor raised = exponent == 0.5 ? sqrt(base) : pow(base, number(exponent, x));
  return replaced(raised, is_zero, exponent > 0 ? 0.0 : INFINITY);
}

// For a widened x, and any p but 0.
Tensor length(const Tensor& x, double p, const IntArray& axis, bool keepdim) {
  if (std::isinf(p)) return p > 0 ? max(abs(x), axis, keepdim) : min(abs(x), axis, keepdim);
  if (p == 2) return power(oarlock::sum_of_squares(x, axis, keepdim), 0.5);
  return power(sum(power(abs(x), p), axis, DType::UNDEFINED, keepdim), 1 / p);
}

Tensor unit_vectors(const Tensor& x, double p, const IntArray& axis, const Scalar& epsilon) {
  return x / clip(length(x, p, axis, true), epsilon);
}

}  // namespace

Tensor sum_of_squares(const Tensor& x, const IntArray& axis, bool keepdim) {
  if (is_on_host(x)) return summed_on_host<cpu::Reduction::kSumOfSquares>(x, axis, keepdim);
  return sum(square(x), axis, DType::UNDEFINED, keepdim);
}

Tensor difference_sums(const Tensor& x, const Tensor& y, bool squares) {
  check_rank_at_least("x", x.meta(), 2);
  check_rank_at_least("y", y.meta(), 2);
  check_dtype_is("y", y.dtype(), x.dtype());
  OARLOCK_CHECK(dims_agree(x.size(-1), y.size(-1)), ValueError,
                "the last axes must have one size, got shapes ", x.shape(), " and ", y.shape());
  if (is_on_host(x) && is_on_host(y) && x.numel() > 0 && y.numel() > 0) {
    return cpu::difference_sums_of_rows(x, y, squares);
  }
  const Tensor steps = unsqueeze(x, {-2}) - unsqueeze(y, {-3});
  return sum(squares ? square(steps) : abs(steps), {-1});
}

Tensor norm(const Tensor& x, const Scalar& p, const IntArray& axis, bool keepdim) {
  OARLOCK_CHECK(p.known() || is_floating(x.dtype()), UnknownValueError, "for ", x.dtype(),
                ", the result's dtype depends on p, which is known only at run time");
  const double degree = value_or(p, 2);
  if (degree == 0) {
    return with_dtype(oarlock::count_nonzero(x, axis, keepdim), x.dtype());
  }
  if (std::isinf(degree)) return length(x, degree, axis, keepdim);
  const DType dtype = floating_type(x.dtype());
  return with_dtype(length(widened(x, dtype), degree, axis, keepdim), dtype);
}

Tensor standard_deviation(const Tensor& x, const IntArray& axis, bool unbiased, bool keepdim) {
  const DType dtype = floating_type(x.dtype());
  return with_dtype(power(var(widened(x, dtype), axis, unbiased, keepdim), 0.5), dtype);
}

Tensor normalize(const Tensor& x, const Scalar& p, const IntArray& axis, const Scalar& epsilon) {
  OARLOCK_CHECK(value_or(p, 2) > 0, ValueError, "p must be positive, got ", p);
  const DType dtype = floating_type(x.dtype());
  return with_dtype(unit_vectors(widened(x, dtype), value_or(p, 2), axis, epsilon), dtype);
}

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, const IntArray& axis,
                         const Scalar& eps) {
  const Shape shape = broadcast_shapes(x1.shape(), x2.shape());
  const DType dtype = floating_type(result_type(x1.meta(), x2.meta()));
  const auto direction = [&](const Tensor& x) {
    return unit_vectors(expand(widened(x, dtype), shape), 2, axis, eps);
  };
  return with_dtype(sum(direction(x1) * direction(x2), axis), dtype);
}

}  // namespace oarlock::composite
