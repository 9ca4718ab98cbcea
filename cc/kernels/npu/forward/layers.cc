// Products, reductions, normalisations, embeddings and the loss.

#include <algorithm>

#include "cc/infer_meta/numeric.h"
#include "cc/kernels/npu/common.h"
#include "cc/kernels/npu/indices.h"

namespace oarlock::npu {
namespace {

bool matmul(const Tensor& x, const Tensor& y, bool transpose_x, bool transpose_y, Tensor* out) {
  return compute_output(*out, [&] {
    return multiply_matrices(transpose_x ? transposed(x) : x, transpose_y ? transposed(y) : y,
                             *out);
  });
}

bool linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias, Tensor* out) {
  return compute_output(*out, [&] {
    return multiply_matrices(x, weight, *out) &&
           (!bias || launch(aclnn::kInplaceAdd, *out, as_float(*bias), 1));
  });
}

bool activate(Activation kind, const Tensor& x, const Tensor& out) {
  switch (kind) {
    case Activation::kNone:
      return true;
    case Activation::kRelu:
      return launch(aclnn::kRelu, x, out);
    case Activation::kTanh:
      return launch(aclnn::kTanh, x, out);
    case Activation::kSigmoid:
      return launch(aclnn::kSigmoid, x, out);
    case Activation::kGelu:
      return launch(aclnn::kGeluV2, x, 0, out);
    case Activation::kGeluTanh:
      return launch(aclnn::kGeluV2, x, 1, out);
    case Activation::kSilu:
      return launch(aclnn::kSigmoid, x, out) && launch(aclnn::kMul, x, out, out);
  }
  return false;
}

bool linear_activation(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                       const std::string& activation, Tensor* out, Tensor* pre_activation) {
  const Activation kind = parse_activation(activation);
  Tensor* product = needs_input(kind) ? pre_activation : out;
  return compute_output(
      *out, [&] { return linear(x, weight, bias, product) && activate(kind, *product, *out); });
}

bool sum(const Tensor& x, const IntArray& axes, DType, bool, Tensor* out) {
  return compute_output(*out,
                        [&] { return sum_to(as_float(x), reshaped(*out, kept_shape(x, axes))); });
}

bool mean(const Tensor& x, const IntArray& axes, bool, Tensor* out) {
  return compute_output(
      *out, [&] { return average_to(as_float(x), reshaped(*out, kept_shape(x, axes))); });
}

template <const auto& kOp>
bool softmax(const Tensor& x, int axis, Tensor* out) {
  return compute_output(*out, [&] { return launch(kOp, as_float(x), axis, *out); });
}

bool layer_norm(const Tensor& x, const IntArray& shape, const std::optional<Tensor>& weight,
                const std::optional<Tensor>& bias, double epsilon, Tensor* out) {
  return compute_output(*out, [&] {
    return !shape.empty() &&
           launch(aclnn::kLayerNorm, as_float(x), shape, reshaped_float(weight, shape),
                  reshaped_float(bias, shape), epsilon, *out, Tensor(), Tensor());
  });
}

bool embedding(const Tensor& x, const Tensor& weight, const IntArray& padding_idx, Tensor* out) {
  const int64_t rows = weight.size(0);
  const Tensor ids = checked_rows(x, rows);
  return compute_output(*out, [&] {
    const int64_t padding = padding_row(padding_idx, rows);
    const int64_t* first = ids.data<int64_t>();
    if (std::count(first, first + ids.numel(), padding) == 0) {
      return launch(aclnn::kEmbedding, weight, wide_indices(x), *out);
    }
    // aclnn has no padding row, so it reads from a copy in which that row is zero.
    const Tensor table = copy_of(weight);
    const int64_t width = table.size(1);
    return fill_zero(table.as_strided({width}, {1}, padding * width)) &&
           launch(aclnn::kEmbedding, table, wide_indices(x), *out);
  });
}

// An embedding over the flattened log-probabilities picks each label's.
bool cross_entropy(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
                   int64_t ignore_index, const std::string& reduction, bool soft_label, int axis,
                   bool use_softmax, double label_smoothing, Tensor* out) {
  const Tensor positions = label_positions(
      input, label,
      {weight.has_value(), ignore_index, soft_label, axis, use_softmax, label_smoothing});
  if (!positions.defined()) return false;
  const Tensor log_probabilities = empty_like(input);
  const Tensor picked = empty_like(input, {positions.numel(), 1});
  const Tensor losses = empty_like(picked);
  if (!launch(aclnn::kLogSoftmax, input, -1, log_probabilities) ||
      !launch(aclnn::kEmbedding, reshaped(log_probabilities, {input.numel(), 1}), positions,
              picked) ||
      !launch(aclnn::kNeg, picked, losses)) {
    return false;
  }
  const Tensor result = reshaped(*out, {out->numel(), 1});
  return reduction == "mean" ? average_to(losses, result) : sum_to(losses, result);
}

[[gnu::constructor]] void add_kernels() {
  add_kernel("matmul", matmul);
  add_kernel("linear", linear);
  add_kernel("fused_linear_activation", linear_activation);
  add_kernel("sum", sum);
  add_kernel("mean", mean);
  add_kernel("softmax", softmax<aclnn::kSoftmax>);
  add_kernel("log_softmax", softmax<aclnn::kLogSoftmax>);
  add_kernel("layer_norm", layer_norm);
  add_kernel("embedding", embedding);
  add_kernel("cross_entropy", cross_entropy);
}

}  // namespace
}  // namespace oarlock::npu
