// Gradients of the losses over classes. A sample's loss is -sum(target * log_probability), where
// the target is its label as a distribution, smoothed, times the weights of the classes.
#include "cc/autograd/composite/rules.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock::composite {
namespace {

// Each of these broadcasts against the input.
struct Samples {
  Tensor targets;
  Tensor class_weights;
  Tensor slopes;   // The gradient of each sample's loss.
  Tensor ignored;  // Undefined for soft labels.
};

Samples samples_of(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
                   const Tensor& out_grad, int64_t ignore_index, const std::string& reduction,
                   int64_t axis, double smoothing) {
  const int64_t classes = input.size(axis);
  const Shape per_sample = reduced_shape(input.shape(), reduced_axes({axis}, input.rank()), true);
  Shape per_class(input.rank(), 1);
  per_class[normalize_axis(axis, input.rank())] = classes;

  Samples samples;
  const Tensor g = at_working_precision(out_grad);
  samples.class_weights = weight ? with_shape(with_dtype_of(g, *weight), per_class) : number(1, g);
  Tensor shares = label;
  if (!is_floating(label.dtype())) {
    const Tensor indices = with_shape(label, per_sample);
    samples.ignored = equal(indices, scalar_tensor(ignore_index, DType::INT64, g.device()));
    shares = equal(indices, with_shape(arange(0, classes, 1, DType::INT64, g.device()), per_class));
  }
  shares = with_dtype_of(g, shares);
  const double floor = smoothing / static_cast<double>(classes);
  samples.targets = (shares * (1 - smoothing) + floor) * samples.class_weights;

  const LossReduction kind = parse_loss_reduction(reduction);
  samples.slopes = kind == LossReduction::kNone ? with_shape(g, per_sample) : g;
  if (kind == LossReduction::kMean) {
    samples.slopes = g / (samples.ignored.defined()
                              ? sum(zero_where(samples.ignored, shares * samples.class_weights))
                              : number(numel_of(per_sample), g));
  }
  if (samples.ignored.defined()) samples.slopes = zero_where(samples.ignored, samples.slopes);
  return samples;
}

}  // namespace

void cross_entropy_grad(const Tensor& input, const Tensor& label,
                        const std::optional<Tensor>& weight, const Tensor& out_grad,
                        int64_t ignore_index, const std::string& reduction, int axis,
                        bool use_softmax, double label_smoothing, Tensor* input_grad,
                        Tensor* label_grad) {
  const auto [targets, class_weights, slopes, ignored] =
      samples_of(input, label, weight, out_grad, ignore_index, reduction, axis, label_smoothing);
  Tensor scores = at_working_precision(input);
  const Tensor one = number(1, scores);
  if (ignored.defined()) scores = where(ignored, one, scores);  // They may be infinite or NaN.
  if (input_grad) {
    // A class with neither a target nor any probability adds nothing to the loss.
    const Tensor rates =
        use_softmax ? softmax(scores, axis) * total(targets, {axis}) - targets
                    : -targets / where(equals(targets, 0) & equals(scores, 0), one, scores);
    *input_grad = with_dtype_of(input, slopes * rates);
  }
  if (label_grad && is_floating(label.dtype())) {
    const Tensor logarithms = use_softmax ? log_softmax(scores, axis) : log(scores);
    *label_grad = with_dtype_of(input, slopes * (label_smoothing - 1) * class_weights * logarithms);
  }
}

void nll_loss_grad(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
                   const Tensor& out_grad, int64_t ignore_index, const std::string& reduction,
                   Tensor* input_grad) {
  if (!input_grad) return;
  const int64_t axis = input.rank() > 1 ? 1 : 0;
  const Samples samples =
      samples_of(input, label, weight, out_grad, ignore_index, reduction, axis, 0);
  *input_grad = with_dtype_of(input, -samples.slopes * samples.targets);
}

}  // namespace oarlock::composite
