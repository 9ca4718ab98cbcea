// Gradients of products, reductions, normalisations, embeddings and the loss.

#include "cc/infer_meta/numeric.h"
#include "cc/kernels/npu/backward/gradients.h"
#include "cc/kernels/npu/indices.h"

namespace oarlock::npu {
namespace {

bool linear_grad(const Tensor& x, const Tensor& weight, const std::optional<Tensor>&,
                 const Tensor& grad, Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  return compute_gradients(grad, {x_grad, weight_grad, bias_grad}, [&] {
    const int64_t rows = grad.numel() / grad.size(-1);
    const auto as_rows = [&](const Tensor& tensor) {
      return reshaped(tensor, {rows, tensor.size(-1)});
    };
    const Tensor g = as_rows(grad);
    return (!is_wanted(x_grad) || multiply_matrices(g, transposed(weight), as_rows(*x_grad))) &&
           (!is_wanted(weight_grad) ||
            multiply_matrices(transposed(as_rows(x)), g, *weight_grad)) &&
           (!is_wanted(bias_grad) || sum_to(grad, *bias_grad));
  });
}

// Writes the gradient of an activation's input `x`, given its result `y`.
bool activation_grad(Activation kind, const Tensor& x, const Tensor& y, const Tensor& grad,
                     const Tensor& out) {
  switch (kind) {
    case Activation::kNone:
      return launch(aclnn::kInplaceCopy, out, grad);
    case Activation::kRelu:
      return launch(aclnn::kThresholdBackward, grad, y, 0, out);
    case Activation::kTanh:
      return launch(aclnn::kTanhBackward, grad, y, out);
    case Activation::kSigmoid:
      return launch(aclnn::kSigmoidBackward, grad, y, out);
    case Activation::kGelu:
      return launch(aclnn::kGeluBackwardV2, grad, x, "none", out);
    case Activation::kGeluTanh:
      return launch(aclnn::kGeluBackwardV2, grad, x, "tanh", out);
    case Activation::kSilu: {
      const Tensor gate = empty_like(grad);
      return launch(aclnn::kSigmoid, x, gate) && launch(aclnn::kSigmoidBackward, x, gate, out) &&
             launch(aclnn::kInplaceAdd, out, gate, 1) && launch(aclnn::kMul, out, grad, out);
    }
  }
  return false;
}

bool linear_activation_grad(const Tensor& x, const Tensor& weight,
                            const std::optional<Tensor>& bias, const Tensor& out,
                            const Tensor& pre_activation, const Tensor& grad,
                            const std::string& activation, Tensor* x_grad, Tensor* weight_grad,
                            Tensor* bias_grad) {
  return compute_gradients(grad, {x_grad, weight_grad, bias_grad}, [&] {
    const Tensor product_grad = empty_like(grad);
    return activation_grad(parse_activation(activation), pre_activation, out, grad, product_grad) &&
           linear_grad(x, weight, bias, product_grad, x_grad, weight_grad, bias_grad);
  });
}

bool sum_grad(const Tensor& x, const Tensor& grad, const IntArray& axes, DType, bool,
              Tensor* x_grad) {
  if (is_wanted(x_grad)) copy_into(*x_grad, reshaped(grad, kept_shape(x, axes)));
  return true;
}

bool mean_grad(const Tensor& x, const Tensor& grad, const IntArray& axes, bool, Tensor* x_grad) {
  return compute_gradients(grad, {x_grad}, [&] {
    const Tensor spread = reshaped(grad, kept_shape(x, axes)).broadcast_to(x.shape());
    return launch(aclnn::kDivs, spread, x.numel() / grad.numel(), *x_grad);
  });
}

template <const auto& kOp>
bool softmax_grad(const Tensor& out, const Tensor& grad, int axis, Tensor* x_grad) {
  return compute_gradients(grad, {x_grad}, [&] { return launch(kOp, grad, out, axis, *x_grad); });
}

bool layer_norm_grad(const Tensor& x, const std::optional<Tensor>& weight,
                     const std::optional<Tensor>&, const Tensor& grad, const IntArray& shape,
                     double epsilon, Tensor* x_grad, Tensor* weight_grad, Tensor* bias_grad) {
  return compute_gradients(grad, {x_grad, weight_grad, bias_grad}, [&] {
    if (shape.empty() || !is_computable(x)) return false;
    if (!is_wanted(x_grad) && !is_wanted(weight_grad)) {
      return sum_to(grad, reshaped(*bias_grad, shape));
    }
    // The forward op does not keep its statistics, so they are computed again.
    Shape statistics = x.shape();
    for (size_t axis = x.rank() - shape.size(); axis < x.rank(); ++axis) statistics[axis] = 1;
    const Tensor mean = empty_like(x, statistics);
    const Tensor inverse_deviation = empty_like(mean);
    const aclnn::OutputMask mask = {is_wanted(x_grad), is_wanted(weight_grad),
                                    is_wanted(bias_grad)};
    // aclnn takes both parameters, even where they affect no wanted gradient and were not saved.
    const Tensor zeros = mask[2] || !mask[0] ? empty_like(x, shape) : Tensor();
    const Tensor factors = mask[0] ? reshaped_float(weight, shape) : zeros;
    const Tensor bias = mask[2] ? zeros : Tensor();
    return (!zeros.defined() || fill_zero(zeros)) &&
           launch(aclnn::kLayerNorm, x, shape, Tensor(), Tensor(), epsilon, empty_like(x), mean,
                  inverse_deviation) &&
           launch(aclnn::kLayerNormBackward, grad, x, shape, mean, inverse_deviation, factors, bias,
                  mask, mask[0] ? *x_grad : Tensor(),
                  mask[1] ? reshaped(*weight_grad, shape) : Tensor(),
                  mask[2] ? reshaped(*bias_grad, shape) : Tensor());
  });
}

bool embedding_grad(const Tensor& x, const Tensor& grad, const IntArray& padding_idx,
                    Tensor* weight_grad) {
  return compute_gradients(grad, {weight_grad}, [&] {
    const int64_t rows = weight_grad->size(0);
    checked_rows(x, rows);
    return launch(aclnn::kEmbeddingDenseBackward, grad, wide_indices(x), rows,
                  padding_row(padding_idx, rows), false, *weight_grad);
  });
}

bool cross_entropy_grad(const Tensor& input, const Tensor& label,
                        const std::optional<Tensor>& weight, const Tensor& grad,
                        int64_t ignore_index, const std::string& reduction, bool soft_label,
                        int axis, bool use_softmax, double label_smoothing, Tensor* input_grad,
                        Tensor* label_grad) {
  if (is_wanted(label_grad)) return false;
  return compute_gradients(grad, {input_grad}, [&] {
    const Tensor positions = label_positions(
        input, label,
        {weight.has_value(), ignore_index, soft_label, axis, use_softmax, label_smoothing});
    if (!positions.defined()) return false;
    const int64_t rows = positions.numel();
    const Tensor picked_grad = empty_like(input, {rows, 1});
    const Tensor log_probabilities = empty_like(input);
    const Tensor scattered = empty_like(input);
    return launch(aclnn::kDivs, reshaped(grad, {grad.numel(), 1}).broadcast_to({rows, 1}),
                  reduction == "mean" ? -rows : -1, picked_grad) &&
           launch(aclnn::kEmbeddingDenseBackward, picked_grad, positions, input.numel(),
                  kNoPaddingRow, false, reshaped(scattered, {input.numel(), 1})) &&
           launch(aclnn::kLogSoftmax, input, -1, log_probabilities) &&
           launch(aclnn::kLogSoftmaxBackward, scattered, log_probabilities, -1, *input_grad);
  });
}

[[gnu::constructor]] void add_kernels() {
  add_kernel("linear_grad", linear_grad);
  add_kernel("fused_linear_activation_grad", linear_activation_grad);
  add_kernel("sum_grad", sum_grad);
  add_kernel("mean_grad", mean_grad);
  add_kernel("softmax_grad", softmax_grad<aclnn::kSoftmaxBackward>);
  add_kernel("log_softmax_grad", softmax_grad<aclnn::kLogSoftmaxBackward>);
  add_kernel("layer_norm_grad", layer_norm_grad);
  add_kernel("embedding_grad", embedding_grad);
  add_kernel("cross_entropy_grad", cross_entropy_grad);
}

}  // namespace
}  // namespace oarlock::npu
