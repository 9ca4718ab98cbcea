// Linear systems, inverses and determinants, from the factorizations.
#include <algorithm>
#include <cmath>

#include "cc/composite/contents.h"
#include "cc/composite/matrices.h"
#include "cc/core/unknown_value_error.h"

namespace oarlock::composite {
namespace {

double epsilon_of(DType dtype) { return std::ldexp(1.0, 1 - traits_of(dtype).digits); }

// Rounding errors grow with this size. Tracing needs no value.
double longer_side(const Tensor& x) { return std::max({x.size(-2), x.size(-1), int64_t{0}}); }

Tensor nothing(DType dtype, const Tensor& like) { return full({0}, 0, dtype, like.device()); }

// Numbers whose product is the determinant: the diagonal of U, negated where rows were swapped.
Tensor determinant_factors(const Tensor& x) {
  MatrixStack::square("x", x.meta());
  const auto [factors, pivots, infos] = lu(x);
  const Tensor line = diagonal(factors, 0, -2, -1);
  return where(equal(pivots, positions(pivots.size(-1), x) + 1.0), line, -line);
}

// The pseudo-inverse as the product `scaled_v @ u.T`.
struct PseudoInverse {
  PseudoInverse(const Tensor& x, const Scalar& rcond) {
    OARLOCK_CHECK(value_or(rcond, 0) >= 0, ValueError, "rcond must not be negative, got ", rcond);
    std::tie(u, values, scaled_v) = svd(x);
    is_kept = greater_than(values, scale(part(values, -1, 0, 1), value_or(rcond, 0)));
    scaled_v = transposed(scaled_v) * per_column(only_where(is_kept, reciprocal(values)));
  }

  Tensor u, values, is_kept, scaled_v;
};

// The least-squares solution by QR, which is several times quicker than by singular values. There
// is none unless it shows that each of those is above `rcond` times the largest.
std::optional<Tensor> solution_of_full_rank(const Tensor& x, const Tensor& y, double rcond) {
  if (!is_on_host(x) || !is_on_host(y) || x.numel() == 0) return {};
  MatrixStack::solutions("x", x.meta(), "y", y.meta());
  const DType dtype = result_type(x.meta(), y.meta());
  const bool is_wide = x.size(-2) < x.size(-1);
  const auto [q, r] = qr(with_dtype(is_wide ? transposed(x) : x, dtype));
  const Triangle triangle{.matrix = r, .upper = true};
  // The product of these norms is no less than the condition number.
  const auto size = [](const Tensor& v) { return oarlock::norm(v, 2, {-2, -1}); };
  const Tensor condition = size(r) * size(triangle.solve(identity_like(r)));
  const Tensor is_shown =
      (condition > 0.5) & (condition < 0.5 / std::max(rcond, 16 * epsilon_of(dtype)));
  if (is_true_anywhere(logical_not(is_shown))) return {};
  const Tensor wanted = with_dtype(y, dtype);
  return is_wide ? matmul(q, triangle.solve_transposed(wanted))
                 : triangle.solve(matmul(q, wanted, true));
}

bool holds_vectors(const Tensor& y, const Tensor& x) {
  if (y.rank() == 1) return true;
  const MatrixStack systems("x", x.meta());
  const Shape vectors = systems.shape_with({systems.rows});
  if (y.rank() != vectors.size() || !shapes_agree(y.shape(), vectors)) return false;
  OARLOCK_CHECK(is_known(y.shape()) && is_known(vectors), UnknownValueError,
                "whether y of the shape ", y.shape(),
                " holds vectors is known only at run time; give it as many axes as x");
  return true;
}

// Empty unless there are more equations than unknowns, and `rank`, if it is given, is full.
Tensor squared_residuals(const Tensor& x, const Tensor& y, const Tensor& solution,
                         const std::optional<Tensor>& rank) {
  const int64_t rows = x.size(-2), columns = x.size(-1);
  const bool sizes_are_known = is_known(rows) && is_known(columns);
  if (sizes_are_known && rows <= columns) return nothing(solution.dtype(), x);
  const Tensor squares = sum(square(matmul(with_dtype_of(solution, x), solution) - y), {-2});
  if (squares.is_placeholder() && (rank || !sizes_are_known)) {
    OARLOCK_CHECK(
        squares.rank() == 1, UnknownValueError,
        "whether a batch has residuals is known only at run time; use the driver 'gelsy'");
    return part(squares, 0, kUnknownDim);
  }
  return rank && is_true_anywhere(*rank < columns) ? nothing(solution.dtype(), x) : squares;
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> lu_unpack(const Tensor& x, const Tensor& y, bool unpack_ludata,
                                             bool unpack_pivots) {
  const MatrixStack stack("x", x.meta());
  check_shape_is("y", y.meta(), stack.shape_with({stack.diagonal()}));
  Tensor p = nothing(x.dtype(), x), l = nothing(x.dtype(), x), u = nothing(x.dtype(), x);
  if (unpack_pivots) {
    const Tensor order = pivoted_rows(y, size_scalar(stack.rows));
    const Tensor zeros = expand(number(0, x), stack.shape_with({stack.rows, stack.rows}));
    p = put_along_axis(zeros, per_column(order), number(1, x), -2);
  }
  if (unpack_ludata) {
    l = tril(part(x, -1, 0, stack.diagonal()), -1);
    Tensor ones = diagonal(l, 0, -2, -1);
    fill_(ones, 1);
    u = triu(part(x, -2, 0, stack.diagonal()));
  }
  return {p, l, u};
}

Tensor lu_solve(const Tensor& b, const Tensor& lu, const Tensor& pivots, const std::string& trans) {
  OARLOCK_CHECK(trans == "N" || trans == "T" || trans == "C", ValueError,
                "trans must be 'N', 'T' or 'C', got '", trans, "'");
  const int64_t size = MatrixStack::square("lu", lu.meta()).rows;
  MatrixStack::solutions("lu", lu.meta(), "b", b.meta());
  const Tensor order = pivoted_rows(pivots, size_scalar(size));
  OARLOCK_CHECK(dims_agree(pivots.size(-1), size), ValueError, "expected ", size,
                " pivots for each matrix, got the shape ", pivots.shape());
  const Triangle lower{.matrix = lu, .upper = false, .unit = true};
  const Triangle upper{.matrix = lu, .upper = true};
  if (trans == "N") return upper.solve(lower.solve(rows_in_order(b, order)));
  return rows_in_order(lower.solve_transposed(upper.solve_transposed(b)), argsort(order));
}

Tensor solve_matrices(const Tensor& x, const Tensor& y) {
  MatrixStack::square("x", x.meta());
  MatrixStack::solutions("x", x.meta(), "y", y.meta());
  const auto [factors, pivots, infos] = lu(with_dtype(x, result_type(x.meta(), y.meta())));
  OARLOCK_CHECK(!is_true_anywhere(infos), ValueError, "matrix ", integer_in(argmax(sign(infos)), 0),
                " is singular");
  return oarlock::lu_solve(y, factors, pivots);
}

Tensor solve(const Tensor& x, const Tensor& y, bool left) {
  const int64_t size = MatrixStack::square("x", x.meta()).rows;
  if (left && holds_vectors(y, x)) return squeeze(oarlock::solve_matrices(x, per_row(y)), {-1});
  if (left) return oarlock::solve_matrices(x, y);
  OARLOCK_CHECK(dims_agree(MatrixStack("y", y.meta()).columns, size), ValueError,
                "'x' and 'y' must have equally many columns, got the shapes ", x.shape(), " and ",
                y.shape());
  return as_contiguous(transposed(oarlock::solve_matrices(transposed(x), transposed(y))));
}

Tensor inverse(const Tensor& x) {
  const int64_t size = MatrixStack::square("x", x.meta()).rows;
  return oarlock::solve_matrices(x, identity(size, size, x));
}

Tensor cholesky_solve(const Tensor& x, const Tensor& y, bool upper) {
  MatrixStack::square("y", y.meta());
  MatrixStack::solutions("y", y.meta(), "x", x.meta());
  const Triangle factor{.matrix = y, .upper = upper};
  return upper ? factor.solve(factor.solve_transposed(x))
               : factor.solve_transposed(factor.solve(x));
}

Tensor cholesky_inverse(const Tensor& x, bool upper) {
  const int64_t size = MatrixStack::square("x", x.meta()).rows;
  return oarlock::cholesky_solve(identity(size, size, x), x, upper);
}

// The product is taken in float64, where a float32 matrix's partial products stay in range.
Tensor det(const Tensor& x) {
  return with_dtype_of(x, prod(with_dtype(determinant_factors(x), DType::FLOAT64), {-1}));
}

Tensor slogdet(const Tensor& x) {
  const Tensor factors = determinant_factors(x);
  return stack({prod(sign(factors), {-1}), sum(log(abs(factors)), {-1})});
}

Tensor pinv(const Tensor& x, const Scalar& rcond, bool hermitian) {
  if (hermitian) MatrixStack::square("x", x.meta());
  const PseudoInverse parts(hermitian ? symmetric_from_lower(x) : x, rcond);
  return matmul(parts.scaled_v, parts.u, false, true);
}

std::tuple<Tensor, Tensor, Tensor> least_squares(const Tensor& x, const Tensor& y,
                                                 const Scalar& rcond) {
  MatrixStack::solutions("x", x.meta(), "y", y.meta());
  const DType dtype = result_type(x.meta(), y.meta());
  const PseudoInverse parts(with_dtype(x, dtype), rcond);
  return {matmul(parts.scaled_v, matmul(parts.u, with_dtype(y, dtype), true, false)),
          sum(parts.is_kept, {-1}, DType::INT32), parts.values};
}

std::tuple<Tensor, Tensor, Tensor, Tensor> lstsq(const Tensor& x, const Tensor& y,
                                                 const std::vector<Scalar>& rcond,
                                                 const std::string& driver) {
  const bool is_gelsy = driver.empty() || driver == "gelsy";
  const bool gives_all = driver == "gelsd" || driver == "gelss";
  OARLOCK_CHECK(is_gelsy || gives_all || driver == "gels", ValueError,
                "driver must be 'gels', 'gelsy', 'gelsd' or 'gelss', got '", driver, "'");
  check_rank_at_least("x", x.meta(), 2);
  // Paddle's default. 'gels' takes the rank to be full, and LAPACK reads a negative as epsilon.
  const double usual = (x.dtype() == DType::FLOAT32 ? 1e-7 : 1e-15) * longer_side(x);
  const double cut = value_or(given_or("rcond", rcond, driver == "gels" ? 0 : usual), 0);
  const double least = cut < 0 ? epsilon_of(x.dtype()) : cut;
  Tensor solution, rank, values;
  if (const auto found = gives_all ? std::nullopt : solution_of_full_rank(x, y, least)) {
    const MatrixStack stack("x", x.meta());
    solution = *found;
    rank = full(stack.shape_with({}), stack.diagonal(), DType::INT32, x.device());
  } else {
    std::tie(solution, rank, values) = oarlock::least_squares(x, y, least);
  }
  if (gives_all) return {solution, squared_residuals(x, y, solution, rank), rank, values};
  const Tensor no_values = nothing(solution.dtype(), x);
  if (is_gelsy) return {solution, nothing(solution.dtype(), x), rank, no_values};
  return {solution, squared_residuals(x, y, solution, {}), nothing(DType::INT64, x), no_values};
}

Tensor matrix_rank(const Tensor& x, const Tensor& atol, const std::optional<Tensor>& rtol,
                   bool hermitian) {
  const Tensor values = hermitian ? sort(abs(eigvalsh(x)), -1, /*descending=*/true) : svdvals(x);
  OARLOCK_CHECK(!is_true_anywhere(isnan(values)), ValueError, "x holds NaN or infinity");
  const Tensor absolute = with_dtype_of(x, atol);
  const Tensor relative =
      rtol ? with_dtype_of(x, *rtol)
           : zero_where(absolute > 0.0, number(epsilon_of(x.dtype()) * longer_side(x), x));
  const Tensor limit = maximum(per_row(absolute), per_row(relative) * part(values, -1, 0, 1));
  return sum(greater_than(values, limit), {-1});
}

}  // namespace oarlock::composite
