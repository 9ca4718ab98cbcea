// Gradients of layer and batch normalisation. g is the gradient of the output.
#include "cc/autograd/composite/rules.h"

namespace oarlock::composite {
namespace {

// The gradient of x, given that of its standard scores. Each element also moves the mean and the
// variance that all of its group are normalised by.
Tensor through_statistics(const Tensor& g, const Tensor& scores, const Tensor& inverse_deviation,
                          const IntArray& axes) {
  return (g - mean(g, axes, true) - scores * mean(g * scores, axes, true)) * inverse_deviation;
}

}  // namespace

void layer_norm_grad(const Tensor& x, const std::optional<Tensor>& weight,
                     const std::optional<Tensor>& bias, const Tensor& out_grad,
                     const IntArray& normalized_shape, double epsilon, Tensor* x_grad,
                     Tensor* weight_grad, Tensor* bias_grad) {
  const Tensor g = at_working_precision(out_grad);
  const auto summed_for = [&](const Tensor& parameter, const Tensor& terms) {
    return with_dtype_of(parameter,
                         with_shape(summed_to(terms, normalized_shape), parameter.shape()));
  };
  if (bias_grad && bias) *bias_grad = summed_for(*bias, g);
  if (!x_grad && !(weight_grad && weight)) return;

  IntArray axes;
  for (size_t axis = x.rank() - normalized_shape.size(); axis < x.rank(); ++axis) {
    axes.push_back(axis);
  }
  const Tensor values = at_working_precision(x);
  const Tensor centred = values - mean(values, axes, true);
  const Tensor inverse_deviation = rsqrt(mean(square(centred), axes, true) + epsilon);
  const Tensor scores = centred * inverse_deviation;
  if (weight_grad && weight) *weight_grad = summed_for(*weight, g * scores);
  if (!x_grad) return;
  const Tensor scores_grad = weight ? g * with_shape(*weight, normalized_shape) : g;
  *x_grad = with_dtype_of(x, through_statistics(scores_grad, scores, inverse_deviation, axes));
}

void fused_add_layer_norm_grad(const Tensor& x, const Tensor& residual,
                               const std::optional<Tensor>& weight,
                               const std::optional<Tensor>& bias, const Tensor& g, double epsilon,
                               Tensor* x_grad, Tensor* residual_grad, Tensor* weight_grad,
                               Tensor* bias_grad) {
  Tensor* const sum_grad = x_grad ? x_grad : residual_grad;
  oarlock::layer_norm_grad(sum_grad || weight_grad ? x + residual : x, weight, bias, g,
                           {x.size(-1)}, epsilon, sum_grad, weight_grad, bias_grad);
  if (x_grad && residual_grad) *residual_grad = assign(*x_grad);
}

void normalize_groups_grad(const Tensor& x, const Tensor& weight, const Tensor& g, double epsilon,
                           Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  const IntArray group = {2, 3};
  const Tensor centred = x - mean(x, group, true);
  const Tensor inverse_deviation = rsqrt(mean(square(centred), group, true) + epsilon);
  const Tensor scores = centred * inverse_deviation;
  if (bias_grad) *bias_grad = sum(g, {0, 3});
  if (weight_grad) *weight_grad = sum(g * scores, {0, 3});
  if (x_grad)
    *x_grad = through_statistics(g * unsqueeze(weight, {-1}), scores, inverse_deviation, group);
}

void batch_norm_grad(const Tensor& x, const std::optional<Tensor>& weight, const Tensor& saved_mean,
                     const Tensor& inv_std, const Tensor& out_grad, bool training, Tensor* x_grad,
                     Tensor* weight_grad, Tensor* bias_grad) {
  Shape channels(x.rank() - 1, 1);
  channels[0] = x.size(1);
  IntArray axes = {0};
  for (size_t axis = 2; axis < x.rank(); ++axis) axes.push_back(axis);
  const auto per_channel = [&](const Tensor& values) {
    return with_shape(at_working_precision(values), channels);
  };

  const Tensor g = at_working_precision(out_grad);
  Tensor inverse_deviation = per_channel(inv_std);
  Tensor scores;
  if (weight_grad || (x_grad && training)) {
    const Tensor values = at_working_precision(x);
    const Tensor centred = values - (training ? mean(values, axes, true) : per_channel(saved_mean));
    if (training) {
      // `inv_std` is a constant here, and epsilon is not given. This factor is 1, and makes it vary
      // with x as 1 / sqrt(variance + epsilon) does.
      const Tensor variance = mean(square(centred), axes, true);
      const Tensor change = variance - variance.alias();
      inverse_deviation = inverse_deviation * rsqrt(change * square(inverse_deviation) + 1);
    }
    scores = centred * inverse_deviation;
  }
  if (bias_grad) *bias_grad = sum(g, axes);
  if (weight_grad) *weight_grad = sum(g * scores, axes);
  if (!x_grad) return;
  const Tensor scores_grad = weight ? g * per_channel(*weight) : g;
  *x_grad =
      with_dtype_of(x, training ? through_statistics(scores_grad, scores, inverse_deviation, axes)
                                : scores_grad * inverse_deviation);
}

}  // namespace oarlock::composite
