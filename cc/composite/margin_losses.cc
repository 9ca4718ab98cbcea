// Losses of distances and margins.
#include "cc/composite/loss_reduction.h"
#include "cc/composite/rows.h"

namespace oarlock::composite {
namespace {

Tensor distance(const Tensor& x, const Tensor& y, const Scalar& p, const Scalar& epsilon,
                bool keepdim = false) {
  return oarlock::norm(x - y + value_or(epsilon, 0), p, {-1}, keepdim);
}

Tensor by_label(const Tensor& label, const Tensor& if_alike, const Tensor& if_unlike) {
  const Tensor sign = with_dtype(label, if_alike.dtype());
  return where(equals(sign, 1), if_alike, only_where(equals(sign, -1), if_unlike));
}

}  // namespace

Tensor pairwise_distance(const Tensor& x, const Tensor& y, const Scalar& p, const Scalar& epsilon,
                         bool keepdim) {
  const DType dtype = result_type(x.meta(), y.meta());
  return with_dtype(distance(widened(x, dtype), widened(y, dtype), p, epsilon, keepdim), dtype);
}

Tensor margin_ranking_loss(const Tensor& input, const Tensor& other, const Tensor& label,
                           const Scalar& margin, const std::string& reduction) {
  const DType dtype = result_type(input.meta(), other.meta());
  const Tensor lag = (widened(other, dtype) - widened(input, dtype)) * widened(label, dtype);
  return reduced(relu(lag + value_or(margin, 0)), reduction, dtype);
}

Tensor hinge_embedding_loss(const Tensor& input, const Tensor& label, const Scalar& margin,
                            const std::string& reduction) {
  const Tensor x = widened(input, input.dtype());
  return reduced(by_label(label, x, relu(value_or(margin, 0) - x)), reduction, input.dtype());
}

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& label,
                             const Scalar& margin, const std::string& reduction) {
  OARLOCK_CHECK((input1.rank() == 1 || input1.rank() == 2) && label.rank() <= 1, ValueError,
                "expected one or more rows and a label for each, got the shapes ", input1.shape(),
                " and ", label.shape());
  check_shape_is("input2", input2.meta(), input1.shape());
  const DType dtype = result_type(input1.meta(), input2.meta());
  const Tensor cosine =
      oarlock::cosine_similarity(widened(input1, dtype), widened(input2, dtype), {-1});
  return reduced(by_label(label, 1 - cosine, relu(cosine + -value_or(margin, 0))), reduction,
                 dtype);
}

Tensor triplet_margin_loss(const Tensor& input, const Tensor& positive, const Tensor& negative,
                           const Scalar& margin, const Scalar& p, const Scalar& epsilon, bool swap,
                           const std::string& reduction) {
  OARLOCK_CHECK(value_or(margin, 0) >= 0, ValueError, "margin must not be negative, got ", margin);
  check_shape_is("positive", positive.meta(), input.shape());
  check_shape_is("negative", negative.meta(), input.shape());
  const DType dtype =
      result_type({input.shape(), result_type(input.meta(), positive.meta())}, negative.meta());
  const auto between = [&](const Tensor& x, const Tensor& y) {
    return distance(widened(x, dtype), widened(y, dtype), p, epsilon);
  };
  Tensor apart = between(input, negative);
  if (swap) apart = minimum(apart, between(positive, negative));
  return reduced(relu(between(input, positive) - apart + value_or(margin, 0)), reduction, dtype);
}

Tensor soft_margin_loss(const Tensor& input, const Tensor& label, const std::string& reduction) {
  check_shape_is("label", label.meta(), input.shape());
  const DType dtype = input.dtype();
  return reduced(-log_sigmoid(widened(input, dtype) * widened(label, dtype)), reduction, dtype);
}

Tensor multi_label_soft_margin_loss(const Tensor& input, const Tensor& label,
                                    const std::optional<Tensor>& weight,
                                    const std::string& reduction) {
  const DType dtype = input.dtype();
  const Tensor terms = oarlock::binary_cross_entropy_with_logits(
      widened(input, dtype), widened(label, dtype), weight, "none", std::nullopt);
  return reduced(mean(terms, {-1}), reduction, dtype);
}

Tensor multi_margin_loss(const Tensor& input, const Tensor& label, const Scalar& p,
                         const Scalar& margin, const std::optional<Tensor>& weight,
                         const std::string& reduction) {
  check_rank_is("input", input.meta(), 2);
  check_index_dtype("label", label.dtype());
  const Tensor classes = flatten(label);
  check_shape_is("label", classes.meta(), {input.size(0)});
  const double power = value_or(p, 1);
  OARLOCK_CHECK(power >= 1, ValueError, "p must be at least 1, got ", p);
  const Tensor x = widened(input, input.dtype());
  const Tensor is_label = one_hot(classes, size_scalar(x.size(1))) > 0;
  const Tensor own = sum(only_where(is_label, x), {1}, DType::UNDEFINED, true);
  const Tensor excess = zero_where(is_label, relu(x - own + value_or(margin, 0)));
  const Tensor terms = power == 1   ? excess
                       : power == 2 ? square(excess)
                                    : pow(excess, number(power, x));
  Tensor loss = mean(terms, {1});
  if (weight) {
    check_shape_is("weight", weight->meta(), {x.size(1)});
    loss = loss * index_select(with_dtype(*weight, x.dtype()), classes);
  }
  return reduced(loss, reduction, input.dtype());
}

}  // namespace oarlock::composite
