// Gradients of ops that send several values to one element, or one element to several.
#include "cc/autograd/composite/rules.h"

namespace oarlock::composite {
namespace {

Tensor added_at(const Tensor& start, const Tensor& places, const Tensor& values) {
  return index_put(start, {places}, values, {0}, 0, /*accumulate=*/true);
}

// For each value, the product of the others that go to its place. No zero is divided by. The second
// of two zeros stays a factor of the first one's product, so that the next order sees it.
Tensor product_of_others(const Tensor& x, const Tensor& places, const Tensor& values) {
  const auto sum_at_place = [&](const Tensor& terms) {
    return index_select(added_at(full_like(x, 0), places, terms), places);
  };
  const auto product_at_place = [&](const Tensor& factors) {
    return index_select(reduce_at(x, places, factors, "mul"), places);
  };
  const Tensor is_zero = equals(values, 0);
  const Tensor count = sum_at_place(with_dtype_of(x, is_zero));
  const Tensor zeros = only_where(is_zero, values);
  const Tensor other_zeros = where(equals(count, 1), number(1, x),
                                   only_where(equals(count, 2), sum_at_place(zeros) - zeros));
  const Tensor nonzero = where(is_zero, number(1, x), values);
  return where(is_zero, product_at_place(nonzero) * other_zeros,
               product_at_place(values) / nonzero);
}

}  // namespace

void reduce_at_grad(const Tensor& x, const Tensor& places, const Tensor& values, const Tensor& out,
                    const Tensor& g, const std::string& reduce, Tensor* x_grad,
                    Tensor* values_grad) {
  if (reduce == "mul") {
    if (x_grad) *x_grad = reduce_at(g, places, values, reduce);
    if (values_grad) *values_grad = index_select(g, places) * product_of_others(x, places, values);
    return;
  }
  const Tensor x_wins = equal(x, out);
  const Tensor value_wins = equal(values, index_select(out, places));
  const Tensor winners = added_at(with_dtype_of(g, x_wins), places, with_dtype_of(g, value_wins));
  const Tensor share = g / maximum(winners, number(1, g));
  if (x_grad) *x_grad = only_where(x_wins, share);
  if (values_grad) *values_grad = only_where(value_wins, index_select(share, places));
}

void as_strided_grad(const Tensor& x, const Tensor& g, const IntArray& shape,
                     const IntArray& stride, int64_t offset, Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor numbered = arange(0, x.numel(), 1, DType::INT64, g.device());
  const auto first = static_cast<int64_t>(offset / x.element_size() * numbered.element_size());
  const Tensor places = as_strided(numbered, shape, stride, first);
  *x_grad = reshape(added_at(full({x.numel()}, 0, g.dtype(), g.device()), places, g), x.shape());
}

}  // namespace oarlock::composite
