// The gradients of the factorizations. That of a symmetric matrix is symmetric, although only one
// of its triangles is read.
#include "cc/autograd/composite/rules.h"
#include "cc/composite/matrices.h"

namespace oarlock::composite {
namespace {

Tensor skew(const Tensor& x) { return x - transposed(x); }

// `values[j] - values[i]` in row i and column j, and ones on the diagonal.
Tensor gaps_between(const Tensor& values) {
  const int64_t size = values.size(-1);
  return per_column(values) - per_row(values) + identity(size, size, values);
}

// The first `count` columns of an orthogonal matrix, and their gradient. The other columns must
// stay at right angles to them, and are otherwise arbitrary: only their span has a gradient.
struct LeadingColumns {
  LeadingColumns(const Tensor& all, const std::optional<Tensor>& g, int64_t count)
      : columns(part(all, -1, 0, count)),
        gradient(g ? part(*g, -1, 0, count) : full_like(columns, 0)) {
    if (!g || all.size(-1) == count) return;
    gradient = gradient - matmul(part(all, -1, count), matmul(part(*g, -1, count), columns, true));
  }

  Tensor within_span() const { return matmul(columns, gradient, true); }
  Tensor outside_span() const { return gradient - matmul(columns, within_span()); }

  Tensor columns, gradient;
};

}  // namespace

void cholesky_grad(const Tensor& out, const Tensor& g, bool upper, Tensor* x_grad) {
  if (!x_grad) return;
  const Triangle lower{.matrix = upper ? transposed(out) : out, .upper = false};
  const Tensor middle = symmetric_from_lower(matmul(lower.matrix, g, true, upper)) * 0.5;
  *x_grad = lower.solve_transposed(transposed(lower.solve_transposed(middle)));
}

// The rows below the leading square, or the columns beside it, are solutions of its triangles.
void lu_grad(const Tensor& out, const Tensor& pivots, const Tensor& g, Tensor* x_grad) {
  if (!x_grad) return;
  const int64_t size = pivots.size(-1);
  const bool is_tall = out.size(-2) > size;
  const auto corner = [&](const Tensor& x) { return part(part(x, -2, 0, size), -1, 0, size); };
  const auto rest = [&](const Tensor& x) { return part(x, is_tall ? -2 : -1, size); };
  const Triangle lower{.matrix = tril(corner(out), -1) + identity(size, size, out), .upper = false};
  const Triangle upper{.matrix = triu(corner(out)), .upper = true};

  const Tensor rest_grad = is_tall ? upper.solve_rows(rest(g)) : lower.solve_transposed(rest(g));
  const Tensor corner_grad =
      corner(g) - (is_tall ? triu(matmul(rest(out), rest_grad, true))
                           : tril(matmul(rest_grad, rest(out), false, true), -1));
  const Tensor middle = tril(matmul(lower.matrix, tril(corner_grad, -1), true), -1) +
                        triu(matmul(triu(corner_grad), upper.matrix, false, true));
  const Tensor swapped =
      concat({upper.solve_rows(lower.solve_transposed(middle)), rest_grad}, is_tall ? -2 : -1);
  *x_grad = rows_in_order(swapped, argsort(pivoted_rows(pivots, size_scalar(out.size(-2)))));
}

// The columns of a wide matrix beyond its leading square are Q times those of R.
void qr_grad(const Tensor& q, const Tensor& r, const Tensor& q_grad, const Tensor& r_grad,
             Tensor* x_grad) {
  if (!x_grad) return;
  const int64_t size = smaller_dim(q.size(-2), r.size(-1));
  const LeadingColumns basis(q, q_grad, size);
  const Tensor rows = part(r, -2, 0, size), rows_grad = part(r_grad, -2, 0, size);
  const Tensor rest_grad = part(rows_grad, -1, size);
  const Tensor basis_grad =
      basis.gradient + matmul(basis.columns, matmul(part(rows, -1, size), rest_grad, false, true));
  const Triangle upper{.matrix = part(rows, -1, 0, size), .upper = true};
  const Tensor middle =
      symmetric_from_lower(matmul(upper.matrix, part(rows_grad, -1, 0, size), false, true) -
                           matmul(basis_grad, basis.columns, true));
  *x_grad = concat({upper.solve_rows(basis_grad + matmul(basis.columns, middle)),
                    matmul(basis.columns, rest_grad)},
                   -1);
}

void svd_grad(const Tensor& u, const Tensor& s, const Tensor& vh,
              const std::optional<Tensor>& u_grad, const Tensor& s_grad,
              const std::optional<Tensor>& vh_grad, Tensor* x_grad) {
  if (!x_grad) return;
  const int64_t size = s.size(-1);
  const LeadingColumns left(u, u_grad, size);
  const LeadingColumns right(transposed(vh), vh_grad ? transposed(*vh_grad) : vh_grad, size);
  Tensor scaled = left.columns * per_column(s_grad);
  if (u_grad || vh_grad) {
    const Tensor turns =
        skew(left.within_span()) * per_column(s) + per_row(s) * skew(right.within_span());
    // The gaps between the squares, which themselves might overflow.
    const Tensor sums = per_column(s) + per_row(s) + identity(size, size, s);
    scaled = scaled + matmul(left.columns, turns / sums / gaps_between(s));
  }
  if (u_grad && u.size(-2) != size) scaled = scaled + left.outside_span() / per_column(s);
  *x_grad = matmul(scaled, right.columns, false, true);
  if (vh_grad && vh.size(-1) != size) {
    *x_grad = *x_grad + matmul(left.columns / per_column(s), right.outside_span(), false, true);
  }
}

void svdvals_grad(const Tensor& x, const Tensor& g, Tensor* x_grad) {
  if (!x_grad) return;
  const auto [u, s, vh] = svd(x);
  *x_grad = matmul(u * per_column(g), vh);
}

void eigh_grad(const Tensor& values, const Tensor& vectors, const Tensor& values_grad,
               const std::optional<Tensor>& vectors_grad, Tensor* x_grad) {
  if (!x_grad) return;
  Tensor scaled = vectors * per_column(values_grad);
  if (vectors_grad) {
    const Tensor turns = skew(matmul(vectors, *vectors_grad, true)) * 0.5;
    scaled = scaled + matmul(vectors, turns / gaps_between(values));
  }
  *x_grad = matmul(scaled, vectors, false, true);
}

void eigvalsh_grad(const Tensor& x, const Tensor& g, const std::string& uplo, Tensor* x_grad) {
  if (!x_grad) return;
  const auto [values, vectors] = eigh(x, uplo);
  *x_grad = matmul(vectors * per_column(g), vectors, false, true);
}

void triangular_solve_grad(const Tensor& x, const Tensor& y, const Tensor& out, const Tensor& g,
                           bool upper, bool transpose, bool unitriangular, Tensor* x_grad,
                           Tensor* y_grad) {
  const Tensor pulled = triangular_solve(x, g, upper, !transpose, unitriangular);
  if (y_grad) *y_grad = summed_to(pulled, y.shape());
  if (!x_grad) return;
  const Tensor whole = -(transpose ? summed_products(out, pulled, x.shape())
                                   : summed_products(pulled, out, x.shape()));
  const int64_t skipped = unitriangular ? 1 : 0;
  *x_grad = upper ? triu(whole, skipped) : tril(whole, -skipped);
}

}  // namespace oarlock::composite
