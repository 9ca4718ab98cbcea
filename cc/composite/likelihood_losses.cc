// Losses of predicted distributions, and the labels for them.
#include <cmath>
#include <numbers>

#include "cc/composite/loss_reduction.h"
#include "cc/composite/rows.h"

namespace oarlock::composite {
namespace {

double half_log_two_pi() { return 0.5 * std::log(2 * std::numbers::pi); }

double positive_epsilon(const Scalar& epsilon) {
  OARLOCK_CHECK(value_or(epsilon, 1) > 0, ValueError, "epsilon must be positive, got ", epsilon);
  return value_or(epsilon, 1);
}

// one_hot finds the size, because an op may have a shape that depends on its data.
int64_t longest(const Tensor& lengths) {
  if (lengths.meta().numel() == 0) return 0;
  return add_dims(one_hot(relu(max(lengths))).size(0), -1);
}

}  // namespace

Tensor square_error_cost(const Tensor& input, const Tensor& label) {
  return oarlock::mse_loss(input, label, "none");
}

Tensor log_loss(const Tensor& input, const Tensor& label, const Scalar& epsilon) {
  check_shape_is("label", label.meta(), input.shape());
  const Tensor x = widened(input, input.dtype());
  const Tensor y = widened(label, input.dtype());
  const double least = value_or(epsilon, 0);
  return with_dtype((y + -1) * log((1 - x) + least) - y * log(x + least), input.dtype());
}

Tensor poisson_nll_loss(const Tensor& input, const Tensor& label, bool log_input, bool full,
                        const Scalar& epsilon, const std::string& reduction) {
  check_shape_is("label", label.meta(), input.shape());
  const double least = positive_epsilon(epsilon);
  const DType dtype = result_type(input.meta(), label.meta());
  const Tensor x = widened(input, dtype);
  const Tensor count = widened(label, dtype);
  Tensor loss = log_input ? exp(x) - count * x : x - count * log(x + least);
  if (full) {
    const Tensor n = clip(count, 1);
    loss = loss + only_where(count > 1, (n + 0.5) * log(n) - n + half_log_two_pi());
  }
  return reduced(loss, reduction, dtype);
}

Tensor gaussian_nll_loss(const Tensor& input, const Tensor& label, const Tensor& variance,
                         bool full, const Scalar& epsilon, const std::string& reduction) {
  const DType dtype = result_type(input.meta(), label.meta());
  Tensor spread = widened(variance, dtype);
  if (spread.rank() + 1 == input.rank()) spread = unsqueeze(spread, {-1});
  check_broadcasts_to("variance", spread.shape(), input.shape());
  spread = replaced(clip(spread, epsilon), spread < 0, NAN);
  const Tensor error = widened(input, dtype) - widened(label, dtype);
  const Tensor loss =
      scale(log(spread) + square(error) / spread, 0.5, full ? half_log_two_pi() : 0);
  return reduced(loss, reduction, dtype);
}

Tensor sigmoid_focal_loss(const Tensor& logit, const Tensor& label,
                          const std::optional<Tensor>& normalizer, const Scalar& alpha,
                          const Scalar& gamma, const std::string& reduction) {
  const Tensor x = widened(logit, logit.dtype());
  const Tensor y = widened(label, logit.dtype());
  const Tensor entropy =
      oarlock::binary_cross_entropy_with_logits(x, y, std::nullopt, "none", std::nullopt);
  const Tensor miss = y * sigmoid(-x) + (1 - y) * sigmoid(x);
  const double share = value_or(alpha, 0);
  // Below 1, a power's slope at 0 is infinite.
  const Tensor is_certain = equals(miss, 0);
  const Tensor focus = pow(replaced(miss, is_certain, 1), number(gamma, x));
  Tensor loss = scale(y, 2 * share - 1, 1 - share) * replaced(focus, is_certain, 0) * entropy;
  if (normalizer) {
    OARLOCK_CHECK(dims_agree(normalizer->meta().numel(), 1), ValueError,
                  "normalizer must have one element, got the shape ", normalizer->shape());
    loss = loss / reshape(with_dtype(*normalizer, x.dtype()), {});
  }
  return reduced(loss, reduction, logit.dtype());
}

Tensor dice_loss(const Tensor& input, const Tensor& label, const Scalar& epsilon) {
  check_rank_at_least("input", input.meta(), 2);
  Shape shape = input.shape();
  const int64_t classes = std::exchange(shape[shape.size() - 1], 1);
  check_shape_is("label", label.meta(), shape);
  const Tensor x = flatten(widened(input, input.dtype()), 1);
  const Tensor y = with_dtype(flatten(one_hot(label, size_scalar(classes)), 1), x.dtype());
  const Tensor overlap = sum(x * y, {1}) / (sum(x + y, {1}) + value_or(epsilon, 0));
  return reduced(scale(overlap, -2, 1), "mean", input.dtype());
}

Tensor label_smooth(const Tensor& label, const std::optional<Tensor>& prior_dist,
                    const Scalar& epsilon) {
  check_rank_at_least("label", label.meta(), 1);
  const double share = value_or(epsilon, 0);
  OARLOCK_CHECK(share >= 0 && share <= 1, ValueError, "epsilon must be between 0 and 1, got ",
                epsilon);
  const int64_t classes = label.size(label.rank() - 1);
  if (!prior_dist) return scale(label, 1 - share, classes > 0 ? share / classes : 0);
  const Tensor prior = flatten(widened(*prior_dist, label.dtype()));
  check_shape_is("prior_dist", prior.meta(), {classes});
  return with_dtype(widened(label, label.dtype()) * (1 - share) + prior * share, label.dtype());
}

Tensor sequence_mask(const Tensor& x, const Scalar& maxlen, DType dtype) {
  const Tensor lengths = with_dtype(x, DType::INT64);
  const int64_t size =
      value_or(maxlen, 0) == -1 ? longest(lengths) : size_attribute("maxlen", maxlen);
  const Tensor steps = arange(0, size_scalar(size), 1, DType::INT64, x.device());
  return with_dtype(less_than(steps, unsqueeze(lengths, {-1})), dtype_or(dtype, DType::INT64));
}

}  // namespace oarlock::composite
