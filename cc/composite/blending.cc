// Weighted sums of chosen slices.
#include "cc/kernels/cpu/common/blending.h"

#include "cc/composite/rows.h"

namespace oarlock::composite {

Tensor blend(const Tensor& x, const Tensor& indices, const Tensor& weights, int axis) {
  const int along = axis_of(x, axis);
  check_rank_is("indices", indices.meta(), 2);
  check_shape_is("weights", weights.meta(), indices.shape());
  check_dtype_is("weights", weights.dtype(), x.dtype());
  OARLOCK_CHECK(indices.size(0) != 0, ValueError, "indices must have at least one row");
  if (is_on_host(x) && is_on_host(indices) && is_on_host(weights)) {
    return cpu::blended(x, indices, weights, along);
  }
  Shape laid_along(x.rank() - along, 1);
  laid_along[0] = weights.size(1);
  const auto term = [&](int64_t row) {
    return index_select(x, subscript(indices, "#", {row}), along) *
           reshape(subscript(weights, "#", {row}), laid_along);
  };
  // Rows of no indices add nothing, and there may be any number of them.
  const int64_t rows = indices.size(1) == 0 ? 1 : indices.size(0);
  Tensor total = term(0);
  for (int64_t row = 1; row < rows; ++row) total = total + term(row);
  return total;
}

}  // namespace oarlock::composite
