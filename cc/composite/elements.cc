// Formulas of single elements.
#include "cc/composite/common.h"

namespace oarlock::composite {

Tensor nan_to_num(const Tensor& x, const Scalar& nan, const std::vector<Scalar>& posinf,
                  const std::vector<Scalar>& neginf) {
  if (!is_floating(x.dtype())) return assign(x);
  const double largest = largest_finite(x.dtype());
  return replace_nonfinite(x, nan, given_or("posinf", posinf, largest),
                           given_or("neginf", neginf, -largest));
}

Tensor count_nonzero(const Tensor& x, const IntArray& axis, bool keepdim) {
  return sum(with_dtype(x, DType::BOOL), axis, DType::INT64, keepdim);
}

}  // namespace oarlock::composite
