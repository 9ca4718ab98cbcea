// Formulas of single elements.
#include "cc/composite/formulas.h"

namespace oarlock::composite {

Tensor lerp(const Tensor& x, const Tensor& y, const Tensor& weight) {
  const DType dtype = result_type(combined(x.meta(), y.meta()), weight.meta());
  const Tensor start = widened(x, dtype);
  const Tensor end = widened(y, dtype);
  const Tensor share = widened(weight, dtype);
  if (!is_floating(dtype)) return start + share * (end - start);
  // Measuring from the nearer end makes both ends exact.
  const Tensor near_start = less_than(share, number(0.5, share));
  const Tensor step = where(near_start, share, share - number(1, share));
  return with_dtype(where(near_start, start, end) + step * (end - start), dtype);
}

Tensor nan_to_num(const Tensor& x, const Scalar& nan, const std::vector<Scalar>& posinf,
                  const std::vector<Scalar>& neginf) {
  if (!is_floating(x.dtype())) return assign(x);
  const double largest = largest_finite(x.dtype());
  Tensor result = replaced(x, isnan(x), nan);
  result = replaced(result, equals(x, INFINITY), given_or("posinf", posinf, largest));
  return replaced(result, equals(x, -INFINITY), given_or("neginf", neginf, -largest));
}

Tensor count_nonzero(const Tensor& x, const IntArray& axis, bool keepdim) {
  return sum(with_dtype(x, DType::BOOL), axis, DType::INT64, keepdim);
}

}  // namespace oarlock::composite
