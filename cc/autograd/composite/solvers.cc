// The gradients of solutions, inverses and determinants.
#include "cc/autograd/composite/rules.h"
#include "cc/composite/contents.h"
#include "cc/composite/matrices.h"

namespace oarlock::composite {
namespace {

// It divides by nothing, and so holds for singular matrices.
Tensor cofactors_by_svd(const Tensor& x) {
  const auto [u, s, vh] = svd(x);
  const Tensor others = prod(replaced(per_column(s), identity_like(x) > 0.0, 1), {-1});
  return per_matrix(oarlock::det(matmul(u, vh))) * matmul(u * per_column(others), vh);
}

// The order of the products suits a tall `x`. The rank is taken to be constant.
Tensor pseudo_inverse_gradient(const Tensor& x, const Tensor& inverse, const Tensor& g) {
  const Tensor to_columns = matmul(g, matmul(inverse, inverse, false, true), true);
  const Tensor mixed = matmul(inverse, g, false, true);
  const Tensor to_rows = mixed - matmul(mixed, matmul(inverse, x));
  return to_columns - matmul(x, matmul(inverse, to_columns)) +
         matmul(inverse, to_rows - transposed(mixed), true);
}

}  // namespace

void solve_matrices_grad(const Tensor& x, const Tensor& y, const Tensor& out, const Tensor& g,
                         Tensor* x_grad, Tensor* y_grad) {
  const Tensor pulled = oarlock::solve_matrices(transposed(x), g);
  if (x_grad) *x_grad = -summed_products(pulled, out, x.shape());
  if (y_grad) *y_grad = summed_to(pulled, y.shape());
}

void inverse_grad(const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (x_grad) *x_grad = -matmul(matmul(out, g, true), out, false, true);
}

void det_grad(const Tensor& x, const Tensor& out, const Tensor& g, Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor determinants = per_matrix(out);
  const Tensor is_special = logical_or(equals(determinants, 0), isnan(determinants));
  const auto by_inverse = [&](const Tensor& a) {
    return determinants * transposed(oarlock::inverse(a));
  };
  if (!is_true_anywhere(is_special)) {
    *x_grad = per_matrix(g) * by_inverse(x);
    return;
  }
  // Harmless to both ways: it is invertible, and its singular values differ.
  const Tensor stand_in = identity_like(x) * (with_dtype_of(x, positions(x.size(-1), x)) + 1.0);
  *x_grad = per_matrix(g) * where(is_special, cofactors_by_svd(where(is_special, x, stand_in)),
                                  by_inverse(where(is_special, stand_in, x)));
}

void pinv_grad(const Tensor& x, const Tensor& out, const Tensor& g, bool hermitian,
               Tensor* x_grad) {
  if (!x_grad) return;
  if (hermitian) {
    *x_grad = pseudo_inverse_gradient(symmetric_from_lower(x), out, (g + transposed(g)) * 0.5);
  } else if (x.size(-2) < x.size(-1)) {
    *x_grad = transposed(pseudo_inverse_gradient(transposed(x), transposed(out), transposed(g)));
  } else {
    *x_grad = pseudo_inverse_gradient(x, out, g);
  }
}

void least_squares_grad(const Tensor& x, const Tensor& y, const Tensor& out, const Tensor& g,
                        const std::optional<Tensor>& values_grad, const Scalar& rcond,
                        Tensor* x_grad, Tensor* y_grad) {
  const Tensor a = with_dtype_of(out, x);
  const Tensor inverse = oarlock::pinv(a, rcond);
  const Tensor pulled = matmul(inverse, g, true);
  if (y_grad) *y_grad = summed_to(pulled, y.shape());
  if (!x_grad) return;
  *x_grad = summed_products(y - matmul(a, out), matmul(inverse, pulled), x.shape()) +
            summed_products(matmul(inverse, out, true), g - matmul(a, pulled, true), x.shape()) -
            summed_products(pulled, out, x.shape());
  if (values_grad) *x_grad = *x_grad + oarlock::svdvals_grad(a, *values_grad);
}

}  // namespace oarlock::composite
