// The gradient of running products. Nothing is divided by, so zeros need no care.
#include "cc/autograd/composite/rules.h"

namespace oarlock::composite {

// The product of the elements before each, times `after[i] = g[i] + x[i + 1] * after[i + 1]`.
void cumprod_grad(const Tensor& x, const Tensor& g, const IntArray& dim, Tensor* x_grad) {
  if (!x_grad) return;
  const int axis = dim.empty() ? 0 : static_cast<int>(dim[0]);
  const int64_t length = g.rank() == 0 ? 1 : g.size(axis);
  if (length <= 1) {
    *x_grad = with_shape(g, x.shape());
    return;
  }
  const auto first = [&](const Tensor& lanes, int64_t count) {
    return split(lanes, {count, lanes.size(axis) - count}, axis)[0];
  };
  const auto last = [&](const Tensor& lanes, int64_t count) {
    return split(lanes, {lanes.size(axis) - count, count}, axis)[1];
  };

  Tensor after = at_working_precision(g);
  const Tensor values = with_shape(with_dtype_of(after, x), g.shape());
  // Each round doubles the terms that `after` holds. `links[i]` is x[i + 1] * ... * x[i + reach].
  Tensor links = last(values, length - 1);
  for (int64_t reach = 1; reach < length; reach *= 2) {
    const int64_t count = length - reach;
    after = concat({first(after, count) + links * last(after, count), last(after, reach)}, axis);
    if (count > reach) links = first(links, count - reach) * last(links, count - reach);
  }
  const Tensor shifted = concat({full_like(first(values, 1), 1), first(values, length - 1)}, axis);
  *x_grad = with_dtype_of(g, with_shape(cumprod(shifted, {axis}) * after, x.shape()));
}

}  // namespace oarlock::composite
