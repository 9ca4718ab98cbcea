// Draws that are functions of uniform or normal ones. Those are float64, for the sake of the tails.
#include <cmath>
#include <numbers>

#include "cc/composite/contents.h"
#include "cc/composite/rows.h"

namespace oarlock::composite {
namespace {

// In [0, 1).
Tensor uniform_like(const Tensor& x) { return oarlock::rand_like(x, DType::FLOAT64); }

Tensor standard_exponential_like(const Tensor& x) { return -log1p(-uniform_like(x)); }

double positive(const char* name, const Scalar& given) {
  const double value = value_or(given, 1);
  OARLOCK_CHECK(value > 0, ValueError, name, " must be positive, got ", value);
  return value;
}

Tensor chances_for(const Tensor& x, const char* name, const Tensor& given) {
  check_broadcasts_to(name, given.shape(), x.shape());
  const Tensor chances = with_dtype(given, DType::FLOAT64);
  OARLOCK_CHECK(!is_true_anywhere(not_equal(chances, clip(chances, 0, 1))), ValueError, name,
                " must be between 0 and 1");
  return chances;
}

// A column with a number for each row of `x`.
Tensor one_for_each_row(const char* name, const Tensor& given, const Tensor& x) {
  const Tensor column = unsqueeze(flatten(given), {1});
  OARLOCK_CHECK(dims_agree(column.size(0), x.size(0)), ValueError, name,
                " needs a number for each row of ", x.shape(), ", got the shape ", given.shape());
  return column;
}

}  // namespace

Tensor& fill_bernoulli_(Tensor& x, const std::optional<Tensor>& p) {
  const Tensor chances = p ? chances_for(x, "p", *p) : full({}, 0.5, DType::FLOAT64, x.device());
  return copy_(x, less_than(uniform_like(x), chances));
}

Tensor& cauchy_(Tensor& x, const Scalar& loc, const Scalar& scale) {
  const double width = positive("scale", scale);
  return copy_(x, tan((uniform_like(x) + -0.5) * std::numbers::pi) * width + value_or(loc, 0));
}

Tensor& exponential_(Tensor& x, const Scalar& lam) {
  const double mean = 1 / positive("lam", lam);
  return copy_(x, standard_exponential_like(x) * mean);
}

Tensor& geometric_(Tensor& x, const Tensor& probs) {
  const Tensor chances = chances_for(x, "probs", probs);
  OARLOCK_CHECK(!is_true_anywhere(equals(chances, 0)), ValueError, "probs must not be 0");
  const Tensor trials = floor(standard_exponential_like(x) / -log1p(-chances)) + 1.0;
  return copy_(x, trials);
}

Tensor& log_normal_(Tensor& x, const Scalar& mean, const Scalar& std) {
  return copy_(x, exp(gaussian(x.shape(), value_or(mean, 0), value_or(std, 1),
                               compute_dtype(x.dtype()), x.device())));
}

std::tuple<Tensor, Tensor> top_p_sampling(const Tensor& x, const Tensor& ps,
                                          const std::optional<Tensor>& threshold,
                                          const std::optional<Tensor>& topp_seed, int64_t seed,
                                          const std::string& mode) {
  OARLOCK_CHECK(mode == "truncated" || mode == "non-truncated", ValueError,
                "mode must be 'truncated' or 'non-truncated', got '", mode, "'");
  check_rank_is("x", x.meta(), 2);
  OARLOCK_CHECK(x.size(1) != 0, ValueError, "the rows of x are empty");
  OARLOCK_CHECK(!is_true_anywhere(logical_or(x < 0.0, logical_not(isfinite(x)))), ValueError,
                "probabilities must be finite and not negative");
  const Tensor order = argsort(x, 1, /*descending=*/true);
  const Tensor sorted = with_dtype(take_along_axis(x, order, 1), DType::FLOAT64);
  const Tensor limits = with_dtype_of(sorted, one_for_each_row("ps", ps, x));
  OARLOCK_CHECK(!is_true_anywhere(logical_or(limits < 0.0, isnan(limits))), ValueError,
                "ps must not be negative or NaN");

  // The head is the shortest run that reaches the limit, less what lies below the threshold.
  const Tensor ends = cumsum(sorted, {1});
  Tensor is_in_head = less_than(ends - sorted, limits);
  if (threshold) {
    is_in_head = is_in_head & greater_equal(sorted, one_for_each_row("threshold", *threshold, x));
  }
  Tensor mass = max(only_where(is_in_head, ends), {1}, true);
  if (mode == "truncated") mass = minimum(mass, limits);

  // `uniform` takes a seed of 0 for none.
  const Tensor draws =
      topp_seed ? uniform_from_seeds(one_for_each_row("topp_seed", *topp_seed, x))
                : uniform(mass.shape(), DType::FLOAT64, 0, 1, seed < 0 ? 0 : ~seed, x.device());
  const Tensor ids =
      take_along_axis(order, sum(less_than(ends, draws * mass), {1}, DType::INT64, true), 1);
  return {take_along_axis(x, ids, 1), ids};
}

}  // namespace oarlock::composite
