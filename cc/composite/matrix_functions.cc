// Norms, powers, products and statistics of whole matrices.
#include <algorithm>
#include <cmath>

#include "cc/composite/contents.h"
#include "cc/composite/matrices.h"
#include "cc/core/unknown_value_error.h"

namespace oarlock::composite {
namespace {

constexpr int kMaxChain = 1000;
constexpr int kMaxRefinements = 1000;
constexpr int64_t kUsualLowRank = 6;

// Of the matrices in the last two axes.
Tensor induced_norm(const Tensor& x, double p) {
  const double size = std::abs(p);
  OARLOCK_CHECK(size == 1 || size == 2 || std::isinf(p), ValueError,
                "p must be 1, 2, infinity or one of their negatives, got ", p);
  const Tensor lengths = size == 2 ? svdvals(x) : sum(abs(x), {size == 1 ? -2 : -1});
  if (lengths.size(-1) == 0) return sum(lengths, {-1});
  return p > 0 ? amax(lengths, {-1}) : amin(lengths, {-1});
}

// Horner's rule in the fourth power takes the series with one product for each block of terms.
constexpr int kTermsInBlock = 4, kMostBlocks = 5;

// For a norm of at most 1, and a result of `dtype` that is then squared so many times.
int blocks_of_series(DType dtype, int64_t squarings) {
  const double tolerance =
      std::ldexp(1.0, -traits_of(dtype).digits - 2 - static_cast<int>(squarings));
  int blocks = 3;
  while (blocks < kMostBlocks && 1 / std::tgamma(blocks * kTermsInBlock + 1) > tolerance) ++blocks;
  return blocks;
}

Tensor exponential_series(const Tensor& x, int blocks) {
  std::vector<Tensor> powers = {identity_like(x), x};
  while (std::ssize(powers) <= kTermsInBlock) powers.push_back(matmul(powers.back(), x));
  Tensor total;
  for (int first = (blocks - 1) * kTermsInBlock; first >= 0; first -= kTermsInBlock) {
    total = total.defined() ? matmul(total, powers[kTermsInBlock]) : number(0, x);
    for (int k = kTermsInBlock - 1; k >= 0; --k) {
      total = plus_multiple(total, powers[k], 1 / std::tgamma(first + k + 1));
    }
  }
  return total;
}

// The product of the reflections that `x` and `tau` hold, or its transpose, times `y`.
//
// With some of the vectors as the columns of V and their tau on the diagonal of D, the product of
// those is I - V (I + D triu(V.T V, 1))^-1 D V.T. A block of them leaves the rows above it alone.
Tensor reflected(const Tensor& x, const Tensor& tau, Tensor y, bool transpose) {
  constexpr int64_t kBlock = 64;
  const int64_t count = tau.size(-1);
  const int64_t blocks = is_known(count) ? std::max<int64_t>((count + kBlock - 1) / kBlock, 1) : 1;
  for (int64_t step = 0; step < blocks; ++step) {
    const int64_t first = (transpose ? step : blocks - 1 - step) * kBlock;
    const int64_t end = is_known(count) ? std::min(first + kBlock, count) : count;
    const Tensor stored = part(part(x, -2, first), -1, first, end);
    const Tensor vectors = tril(stored, -1) + identity_like(stored);
    const Tensor factors = per_row(part(tau, -1, first, end));
    const Triangle overlaps{
        .matrix = matmul(vectors, vectors, true) * factors, .upper = true, .unit = true};
    const Tensor mixing = overlaps.solve(identity_like(overlaps.matrix) * factors);
    const Tensor below = part(y, -2, first);
    const Tensor moved =
        below - matmul(vectors, matmul(mixing, matmul(vectors, below, true), transpose));
    if (first == 0) {
      y = moved;
      continue;
    }
    Shape above = moved.shape();
    above[above.size() - 2] = first;
    y = concat({expand(part(y, -2, 0, first), above), moved}, -2);
  }
  return y;
}

MatrixStack checked_reflections(const Tensor& x, const Tensor& tau) {
  const MatrixStack stack("x", x.meta());
  check_rank_at_least("tau", tau.meta(), 1);
  const int64_t count = tau.size(-1);
  check_shape_is("tau", tau.meta(), stack.shape_with({count}));
  const auto in_order = [](int64_t a, int64_t b) { return !is_known(b) || a <= b; };
  OARLOCK_CHECK(in_order(count, stack.columns) && in_order(stack.columns, stack.rows), ValueError,
                "x needs a column for each of tau, and no more columns than rows, got the shapes ",
                x.shape(), " and ", tau.shape());
  return stack;
}

// The order of a chain of products that takes the fewest multiplications.
class ProductChain {
 public:
  explicit ProductChain(std::vector<Tensor> matrices)
      : matrices_(std::move(matrices)), plans_(matrices_.size() * matrices_.size()) {
    const auto size = [&](size_t matrix, int axis) {
      return static_cast<double>(merge_dims(matrices_[matrix].size(axis), 1));
    };
    for (size_t last = 1; last < matrices_.size(); ++last) {
      for (size_t first = last; first-- > 0;) {
        Plan& best = plan(first, last) = {.cost = INFINITY, .cut = first};
        for (size_t cut = first; cut < last; ++cut) {
          const double cost = plan(first, cut).cost + plan(cut + 1, last).cost +
                              size(first, 0) * size(cut, 1) * size(last, 1);
          if (cost < best.cost) best = {cost, cut};
        }
      }
    }
  }

  Tensor product(size_t first, size_t last) {
    if (first == last) return matrices_[first];
    const size_t cut = plan(first, last).cut;
    return matmul(product(first, cut), product(cut + 1, last));
  }

 private:
  struct Plan {
    double cost = 0;
    size_t cut = 0;  // The last matrix of the left factor.
  };
  Plan& plan(size_t first, size_t last) { return plans_[first * matrices_.size() + last]; }

  std::vector<Tensor> matrices_;
  std::vector<Plan> plans_;
};

Tensor observation_weights(const char* name, const Tensor& given, const Tensor& rows) {
  check_shape_is(name, given.meta(), {rows.size(1)});
  const Tensor weights = with_dtype_of(rows, given);
  OARLOCK_CHECK(!is_true_anywhere(weights < 0.0), ValueError, name, " must not be negative");
  return weights;
}

// A row for each variable.
Tensor variables_of(const Tensor& x, bool rowvar) {
  OARLOCK_CHECK(x.rank() == 1 || x.rank() == 2, ValueError, "x must be 1-d or 2-d, got the shape ",
                x.shape());
  const Tensor wide = widened(x, x.dtype());
  const Tensor rows = x.rank() == 1 ? per_column(wide) : rowvar ? wide : transposed(wide);
  OARLOCK_CHECK(is_known(rows.size(0)), UnknownValueError,
                "the number of variables, and so the result's rank, is known only at run time");
  return rows;
}

}  // namespace

Tensor matrix_norm(const Tensor& x, const Scalar& p, const IntArray& axis, bool keepdim,
                   bool nuclear) {
  check_rank_at_least("x", x.meta(), 2);
  OARLOCK_CHECK(axis.size() == 2, ValueError, "expected two axes, got ", axis);
  const Tensor matrices = oarlock::moveaxis(widened(x, x.dtype()), axis, {-2, -1});
  const Tensor norms = with_dtype_of(
      x, nuclear ? sum(svdvals(matrices), {-1}) : induced_norm(matrices, value_or(p, 2)));
  return keepdim ? oarlock::moveaxis(per_matrix(norms), {-2, -1}, axis) : norms;
}

Tensor matrix_power(const Tensor& x, int64_t n) {
  MatrixStack::square("x", x.meta());
  // Chosen from `x`, so that its gradient is 0 and not missing.
  if (n == 0) return where(full({}, true, DType::BOOL, x.device()), identity_like(x), x);
  Tensor power = n < 0 ? oarlock::inverse(x) : x, product;
  for (uint64_t rest = n < 0 ? -static_cast<uint64_t>(n) : n; rest > 0; rest /= 2) {
    if (rest % 2 != 0) product = product.defined() ? matmul(product, power) : power;
    if (rest > 1) power = matmul(power, power);
  }
  return product;
}

// Each matrix is halved until the series holds, and its result squared as often. That multiplies
// rounding errors, so it is done in float64.
Tensor matrix_exp(const Tensor& x) {
  if (x.rank() == 0) return exp(x);
  MatrixStack::square("x", x.meta());
  if (x.numel() == 0) return x;
  const Tensor wide = with_dtype(x, DType::FLOAT64);
  const Tensor size = per_matrix(induced_norm(wide, 1));
  const Tensor halvings = cast(only_where(isfinite(size), ceil(log2(clip(size, 1)))), DType::INT64);
  const int64_t most = halvings.is_placeholder() ? 0 : integer_in(max(halvings), 0);
  Tensor result = exponential_series(wide * pow(number(0.5, wide), with_dtype_of(wide, halvings)),
                                     blocks_of_series(x.dtype(), most));
  for (int64_t done = 0; done < most; ++done) {
    const Tensor is_squared = halvings > done;
    const Tensor factor = only_where(is_squared, result);  // Another's square might overflow.
    result = where(is_squared, matmul(factor, factor), result);
  }
  return with_dtype_of(x, result);
}

Tensor multi_dot(const std::vector<Tensor>& x) {
  OARLOCK_CHECK(x.size() >= 2 && x.size() <= kMaxChain, ValueError, "expected 2 to ", kMaxChain,
                " tensors, got ", x.size());
  std::vector<Tensor> matrices = x;
  if (x.front().rank() == 1) matrices.front() = per_column(x.front());
  if (x.back().rank() == 1) matrices.back() = per_row(x.back());
  for (size_t i = 0; i < x.size(); ++i) {
    OARLOCK_CHECK(matrices[i].rank() == 2, ValueError, "tensor ", i,
                  " must be a matrix, got the shape ", x[i].shape());
    OARLOCK_CHECK(i == 0 || dims_agree(matrices[i - 1].size(1), matrices[i].size(0)), ValueError,
                  "tensors ", i - 1, " and ", i, " have the shapes ", x[i - 1].shape(), " and ",
                  x[i].shape(), ", which cannot be multiplied");
  }
  Tensor product = ProductChain(matrices).product(0, x.size() - 1);
  if (x.back().rank() == 1) product = squeeze(product, {1});
  return x.front().rank() == 1 ? squeeze(product, {0}) : product;
}

Tensor householder_product(const Tensor& x, const Tensor& tau) {
  checked_reflections(x, tau);
  const Tensor wide = with_dtype(x, result_type(x.meta(), tau.meta()));
  return reflected(wide, tau, identity_like(wide), /*transpose=*/false);
}

Tensor ormqr(const Tensor& x, const Tensor& tau, const Tensor& y, bool left, bool transpose) {
  check_rank_at_least("y", y.meta(), 2);
  const MatrixStack stack = checked_reflections(x, tau);
  const DType dtype = result_type({x.shape(), result_type(x.meta(), tau.meta())}, y.meta());
  const Tensor wide = with_dtype(x, dtype), other = with_dtype(y, dtype);
  if (is_known(stack.rows) && stack.rows == stack.columns && stack.rows == y.size(left ? -2 : -1)) {
    if (left) return reflected(wide, tau, other, transpose);
    return as_contiguous(transposed(reflected(wide, tau, transposed(other), !transpose)));
  }
  const Tensor q = oarlock::householder_product(wide, tau);
  return left ? matmul(q, other, transpose, false) : matmul(other, q, false, transpose);
}

// The randomized subspace iteration of Halko, Martinsson and Tropp.
std::tuple<Tensor, Tensor, Tensor> svd_lowrank(const Tensor& x, const std::vector<Scalar>& q,
                                               int niter, const std::optional<Tensor>& shift) {
  const MatrixStack stack("x", x.meta());
  const Scalar usual = size_scalar(smaller_dim(kUsualLowRank, stack.diagonal()));
  const int64_t rank = size_attribute("q", given_or("q", q, usual));
  OARLOCK_CHECK(!is_known(stack.diagonal()) || rank <= stack.diagonal(), ValueError,
                "q must be at most ", stack.diagonal(), " for the shape ", x.shape(), ", got ",
                rank);
  OARLOCK_CHECK(niter >= 0 && niter <= kMaxRefinements, ValueError, "niter must be from 0 to ",
                kMaxRefinements, ", got ", niter);
  if (shift) check_broadcasts_to("M", shift->shape(), x.shape());
  const Tensor a = shift ? x - with_dtype_of(x, *shift) : x;
  const auto basis_of = [](const Tensor& columns) {
    const auto [basis, triangle] = qr(columns);
    return basis;
  };
  Tensor basis = basis_of(matmul(a, gaussian({stack.columns, rank}, 0, 1, x.dtype(), x.device())));
  for (int done = 0; done < niter; ++done) {
    basis = basis_of(matmul(a, basis_of(matmul(a, basis, true, false))));
  }
  const auto [v, s, uh] = svd(matmul(a, basis, true, false));
  return {matmul(basis, uh, false, true), s, v};
}

std::tuple<Tensor, Tensor, Tensor> pca_lowrank(const Tensor& x, const std::vector<Scalar>& q,
                                               bool center, int niter) {
  check_rank_at_least("x", x.meta(), 2);
  return oarlock::svd_lowrank(center ? x - mean(x, {-2}, true) : x, q, niter, {});
}

Tensor cov(const Tensor& x, bool rowvar, bool ddof, const std::optional<Tensor>& fweights,
           const std::optional<Tensor>& aweights) {
  const Tensor rows = variables_of(x, rowvar);
  Tensor counts = full({rows.size(1)}, 1, rows.dtype(), x.device());
  if (fweights) {
    counts = observation_weights("fweights", *fweights, rows);
    OARLOCK_CHECK(!is_true_anywhere(not_equal(counts, floor(counts))), ValueError,
                  "fweights must be whole numbers");
  }
  const Tensor shares =
      aweights ? observation_weights("aweights", *aweights, rows) : number(1, rows);
  const Tensor weights = counts * shares, total = sum(weights);
  OARLOCK_CHECK(!(fweights || aweights) || !is_true_anywhere(equals(total, 0)), ValueError,
                "the weights sum to 0");
  const auto weighted = [&](const Tensor& v) { return fweights || aweights ? v * weights : v; };
  const Tensor centred = rows - sum(weighted(rows), {1}, DType::UNDEFINED, true) / total;
  const Tensor divisor = ddof ? clip(total - sum(weights * shares) / total, 0) : total;
  const Tensor result = with_dtype_of(x, matmul(weighted(centred), centred, false, true) / divisor);
  return rows.size(0) == 1 ? reshape(result, {}) : result;
}

Tensor corrcoef(const Tensor& x, bool rowvar) {
  const Tensor covariances = oarlock::cov(variables_of(x, rowvar), true, true, {}, {});
  if (covariances.rank() == 0) return with_dtype_of(x, covariances / covariances);
  const Tensor deviations = sqrt(diagonal(covariances));
  return with_dtype_of(x, clip(covariances / per_row(deviations) / deviations, -1, 1));
}

}  // namespace oarlock::composite
