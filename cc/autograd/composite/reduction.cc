// Gradients of reductions and softmax. g is the gradient of the output.
#include "cc/autograd/composite/rules.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock::composite {
namespace {

// One value for each reduced group of x, shaped to broadcast against it.
Tensor spread(const Tensor& result, const Tensor& x, const IntArray& axis) {
  return with_shape(result, reduced_shape(x.shape(), reduced_axes(axis, x.rank()), true));
}

double group_size(const Tensor& x, const IntArray& axis) {
  return static_cast<double>(reduced_count(x.shape(), reduced_axes(axis, x.rank())));
}

// For each element, the product of those before it in its row.
Tensor product_before(const Tensor& rows) {
  const Tensor ones = full({rows.size(0), 1}, 1, rows.dtype(), rows.device());
  const Tensor products = cumprod(concat({ones, rows}, 1), {1}, DType::UNDEFINED);
  return split(products, {rows.size(1), 1}, 1)[0];
}

// For each element, the product of the rest of its group. No division, so zeros need no care.
Tensor product_of_others(const Tensor& x, AxisSet axes) {
  IntArray order;
  IntArray inverse(x.rank());
  for (const bool reduced : {false, true}) {
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      if (has_axis(axes, axis) != reduced) continue;
      inverse[axis] = static_cast<int64_t>(order.size());
      order.push_back(axis);
    }
  }
  const Tensor grouped = transpose(x, order);
  const Tensor rows = with_shape(grouped, {-1, reduced_count(x.shape(), axes)});
  const Tensor after = flip(product_before(flip(rows, {1})), {1});
  return transpose(with_shape(product_before(rows) * after, grouped.shape()), inverse);
}

}  // namespace

void sum_grad(const Tensor& x, const Tensor& g, const IntArray& axis, DType, bool, Tensor* x_grad) {
  if (x_grad) *x_grad = expand(spread(g, x, axis), x.shape());
}

void nansum_grad(const Tensor& x, const Tensor& g, const IntArray& axis, Tensor* x_grad) {
  if (x_grad) *x_grad = zero_where(isnan(x), spread(g, x, axis));
}

void sum_of_squares_grad(const Tensor& x, const Tensor& g, const IntArray& axis, Tensor* x_grad) {
  if (x_grad) *x_grad = x * (spread(g, x, axis) * 2.0);
}

void difference_sums_grad(const Tensor& x, const Tensor& y, const Tensor& g, bool squares,
                          Tensor* x_grad, Tensor* y_grad) {
  const Tensor steps = unsqueeze(x, {-2}) - unsqueeze(y, {-3});
  const Tensor terms = (squares ? steps : sign(steps)) * unsqueeze(squares ? g * 2.0 : g, {-1});
  if (x_grad) *x_grad = summed_to(sum(terms, {-2}), x.shape());
  if (y_grad) *y_grad = -summed_to(sum(terms, {-3}), y.shape());
}

void mean_grad(const Tensor& x, const Tensor& g, const IntArray& axis, bool, Tensor* x_grad) {
  if (x_grad) *x_grad = expand(spread(g, x, axis) * (1 / group_size(x, axis)), x.shape());
}

void prod_grad(const Tensor& x, const Tensor& g, const IntArray& axis, bool, DType,
               Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor values = with_dtype_of(g, x);
  const AxisSet axes = reduced_axes(axis, x.rank());
  *x_grad = spread(g, x, axis) * (x.numel() == 0 ? values : product_of_others(values, axes));
}

void extremum_grad(const Tensor& x, const Tensor& out, const Tensor& g, const IntArray& axis, bool,
                   Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor chosen = logical_or(equal(x, spread(out, x, axis)), isnan(x));
  *x_grad = only_where(chosen, spread(g, x, axis) / total(chosen, axis));
}

void logsumexp_grad(const Tensor& x, const Tensor& out, const Tensor& g, const IntArray& axis, bool,
                    Tensor* x_grad) {
  if (x_grad) *x_grad = spread(g, x, axis) * exp(x - spread(out, x, axis));
}

void var_grad(const Tensor& x, const Tensor& g, const IntArray& axis, bool unbiased, bool,
              Tensor* x_grad) {
  if (!x_grad) return;
  const double factor = 2 / (group_size(x, axis) - unbiased);
  *x_grad = spread(g, x, axis) * factor * (x - mean(x, axis, true));
}

void softmax_grad(const Tensor& out, const Tensor& g, int axis, Tensor* x_grad) {
  if (x_grad) *x_grad = out * (g - total(g * out, {axis}));
}

void log_softmax_grad(const Tensor& out, const Tensor& g, int axis, Tensor* x_grad) {
  if (x_grad) *x_grad = g - exp(out) * total(g, {axis});
}

}  // namespace oarlock::composite
