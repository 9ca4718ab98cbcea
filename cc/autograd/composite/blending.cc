// The gradient of weighted sums of chosen slices.
#include <vector>

#include "cc/autograd/composite/rules.h"

namespace oarlock::composite {

void blend_grad(const Tensor& x, const Tensor& indices, const Tensor& weights, const Tensor& g,
                int axis, Tensor* x_grad, Tensor* weights_grad) {
  const auto along = static_cast<int>(normalize_axis(axis, x.rank()));
  // There may be any number of empty rows, and they add nothing.
  if (indices.size(1) == 0) {
    if (x_grad) *x_grad = full(x.shape(), 0, g.dtype(), g.device());
    if (weights_grad) *weights_grad = full(weights.shape(), 0, g.dtype(), g.device());
    return;
  }
  Shape laid_along(x.rank() - along, 1);
  laid_along[0] = weights.size(1);
  if (x_grad) {
    Tensor sums = full(x.shape(), 0, g.dtype(), g.device());
    for (int64_t row = 0; row < indices.size(0); ++row) {
      const Tensor shares = g * reshape(subscript(weights, "#", {row}), laid_along);
      index_put_(sums, {subscript(indices, "#", {row})}, shares, {along}, along,
                 /*accumulate=*/true);
    }
    *x_grad = sums;
  }
  if (!weights_grad) return;
  std::vector<Tensor> rows;
  for (int64_t row = 0; row < indices.size(0); ++row) {
    const Tensor slices = index_select(x, subscript(indices, "#", {row}), along);
    rows.push_back(flatten(summed_to(g * slices, laid_along)));
  }
  *weights_grad = stack(rows);
}

}  // namespace oarlock::composite
