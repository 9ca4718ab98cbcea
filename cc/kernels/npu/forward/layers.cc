// Products and normalisations.

#include "cc/infer_meta/numeric.h"
#include "cc/kernels/npu/forward/arithmetic.h"

namespace oarlock::npu {
namespace {

void activate(Activation kind, const Tensor& x, Tensor* out) {
  switch (kind) {
    case Activation::kNone:
      return;
    case Activation::kRelu:
      return relu(x, out);
    case Activation::kTanh:
      return tanh(x, out);
    case Activation::kSigmoid:
      return sigmoid(x, out);
    case Activation::kGelu:
    case Activation::kGeluTanh:
      return gelu(x, kind == Activation::kGeluTanh, out);
    case Activation::kSilu:
      return silu(x, out);
  }
}

}  // namespace

void matmul(const Tensor& x, const Tensor& y, bool transpose_x, bool transpose_y, Tensor* out) {
  multiply_matrices(transpose_x ? transposed(x) : x, transpose_y ? transposed(y) : y, *out);
}

void linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias, Tensor* out) {
  if (x.numel() == 0) return bias ? copy_into(*out, *bias) : fill_with(*out, 0);
  const int64_t count = x.numel() / x.size(-1);
  const Tensor rows = reshaped(x, {count, x.size(-1)});
  const Tensor result = reshaped(*out, {count, weight.size(1)});
  if (!bias) return multiply_matrices(rows, weight, result);
  run(aclnn::kAddmm, *bias, rows, weight, 1, 1, result, cube_math_type(out->dtype()));
}

void fused_linear_activation(const Tensor& x, const Tensor& weight,
                             const std::optional<Tensor>& bias, const std::string& activation,
                             Tensor* out, Tensor* pre_activation) {
  const Activation kind = parse_activation(activation);
  Tensor* product = needs_input(kind) ? pre_activation : out;
  linear(x, weight, bias, product);
  activate(kind, *product, out);
}

void layer_norm(const Tensor& x, const IntArray& shape, const std::optional<Tensor>& weight,
                const std::optional<Tensor>& bias, double epsilon, Tensor* out) {
  Work work(out->dtype(), kFloats, {{"x", x}, {"weight", weight}, {"bias", bias}});
  const auto parameter = [&](const std::optional<Tensor>& given) {
    return given ? reshaped(work.input(*given), shape) : Tensor();
  };
  run(aclnn::kLayerNorm, work.input(x), shape, parameter(weight), parameter(bias), epsilon,
      work.output(out), {}, {});
  work.finish();
}

void fused_rms_norm(const Tensor& x, const Tensor& weight, double epsilon, Tensor* out,
                    Tensor* factors) {
  if (x.numel() == 0) return fill_with(*factors, NAN);
  const Shape by_row{factors->numel(), weight.numel()};
  const Tensor rows = reshaped(x, by_row);
  const Tensor weights =
      flat(weight.dtype() == x.dtype() ? weight : converted(weight, DType::FLOAT32));
  Tensor result = reshaped(*out, by_row);
  Tensor column = reshaped(*factors, {by_row[0], 1});
  if (chip() != Chip::k910 && launch(aclnn::kRmsNorm, rows, weights, epsilon, result, column))
    return;
  const Tensor wide = widened(rows);
  rsqrt(summed(wide * wide, column.shape()) / weight.numel() + epsilon, &column);
  multiply(wide * column, weights, &result);
}

void fused_add_layer_norm(const Tensor& x, const Tensor& residual,
                          const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                          double epsilon, Tensor* out) {
  layer_norm(widened(x) + residual, {x.size(-1)}, weight, bias, epsilon, out);
}

}  // namespace oarlock::npu
