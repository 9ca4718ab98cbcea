// New tensors, with Paddle's arguments.
#include "cc/composite/common.h"

namespace oarlock::composite {

Tensor paddle_arange(const Scalar& start, const std::vector<Scalar>& end, const Scalar& step,
                     DType dtype, const Device& device) {
  return arange(end.empty() ? 0 : start, given_or("end", end, start), step, dtype, device);
}

Tensor paddle_randint(const Scalar& low, const std::vector<Scalar>& high, const IntArray& shape,
                      DType dtype, const Device& device) {
  return randint(high.empty() ? 0 : low, given_or("high", high, low), shape, dtype, device);
}

Tensor paddle_bernoulli(const Tensor& x, const std::vector<Scalar>& p) {
  if (p.empty()) return bernoulli(x);
  const Tensor chances = full_like(x, given_or("p", p, 0), compute_dtype(x.dtype()));
  return with_dtype(bernoulli(chances), x.dtype());
}

Tensor rand_like(const Tensor& input, DType dtype) {
  return uniform(input.shape(), dtype_or(dtype, input.dtype()), 0, 1, 0, input.device());
}

Tensor randn_like(const Tensor& x, DType dtype) {
  return gaussian(x.shape(), 0, 1, dtype_or(dtype, x.dtype()), x.device());
}

Tensor diag(const Tensor& x, int64_t offset, const Scalar& padding_value) {
  if (x.rank() == 2) return assign(diagonal(x, offset));
  OARLOCK_CHECK(x.rank() == 1, ValueError, "x must be 1-d or 2-d, got the shape ", x.shape());
  const int64_t size = add_dims(x.size(0), is_known(offset) ? std::abs(offset) : offset);
  const Tensor matrix = full({size, size}, padding_value, x.dtype(), x.device());
  Tensor line = diagonal(matrix, offset);
  copy_(line, x);
  return matrix;
}

}  // namespace oarlock::composite
