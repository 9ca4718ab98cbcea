#include "cc/core/copy.h"
#include "cc/ops/api.h"
#include "tests/codegen/composing/composing_ops/api.h"

namespace composing_ops::composite {

Tensor scaled_cube(const Tensor& x, const Tensor& factor, bool flat) {
  const Tensor result = multiply(composing_ops::cube(x), factor);
  return flat ? reshape(result, {-1}) : result;
}

std::tuple<Tensor, Tensor> halves(const Tensor& x) {
  const std::vector<Tensor> parts = chunk(x, 2, 0);
  return {parts[0], parts[1]};
}

Tensor undeclared_view(const Tensor& x) { return reshape(x, {-1}); }

Tensor jitter(const Tensor& x) { return add(x, gaussian(x.shape())); }

Tensor around_the_api(const Tensor& x) { return add(x, copy_of(x)); }

Tensor rounded(const Tensor& x) { return floor(scale(x, 1.0, 0.5)); }

}  // namespace composing_ops::composite
