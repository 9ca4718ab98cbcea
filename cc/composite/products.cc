// Products of vectors and matrices, with the ranks and sizes that their names promise.
#include "cc/composite/common.h"

namespace oarlock::composite {
namespace {

void check_ranks(const Tensor& x, size_t x_rank, const Tensor& y, size_t y_rank) {
  OARLOCK_CHECK(x.rank() == x_rank && y.rank() == y_rank, ValueError, "expected tensors of ",
                x_rank, " and ", y_rank, " dimensions, got shapes ", x.shape(), " and ", y.shape());
}

// As in BLAS, a factor of 0 leaves the term out, even where it is NaN or infinite.
Tensor term(const Tensor& x, const Scalar& factor) {
  const double value = value_or(factor, 1);
  if (value == 0) return replaced(x, full({}, true, DType::BOOL, x.device()), 0);
  return value == 1 ? x : scale(x, factor);
}

}  // namespace

Tensor bmm(const Tensor& x, const Tensor& y) {
  check_ranks(x, 3, y, 3);
  OARLOCK_CHECK(dims_agree(x.size(0), y.size(0)), ValueError,
                "expected as many matrices in x as in y, got shapes ", x.shape(), " and ",
                y.shape());
  return matmul(x, y);
}

Tensor mv(const Tensor& x, const Tensor& vec) {
  check_ranks(x, 2, vec, 1);
  return matmul(x, vec);
}

Tensor dot(const Tensor& x, const Tensor& y) {
  OARLOCK_CHECK((x.rank() == 1 || x.rank() == 2) && shapes_agree(x.shape(), y.shape()), ValueError,
                "expected tensors of 1 or 2 dimensions and one shape, got shapes ", x.shape(),
                " and ", y.shape());
  if (x.rank() == 1) return matmul(x, y);
  return flatten(matmul(unsqueeze(x, {1}), unsqueeze(y, {2})));
}

Tensor outer(const Tensor& x, const Tensor& y) { return unsqueeze(flatten(x), {1}) * flatten(y); }

Tensor addmm(const Tensor& input, const Tensor& x, const Tensor& y, const Scalar& beta,
             const Scalar& alpha) {
  check_ranks(x, 2, y, 2);
  check_dtype_is("y", y.dtype(), x.dtype());
  const Tensor product = matmul(widened(x, x.dtype()), widened(y, y.dtype()));
  check_broadcasts_to("input", input.shape(), product.shape());
  const DType dtype = result_type(input.meta(), {product.shape(), x.dtype()});
  return with_dtype(term(widened(input, dtype), beta) + term(widened(product, dtype), alpha),
                    dtype);
}

}  // namespace oarlock::composite
