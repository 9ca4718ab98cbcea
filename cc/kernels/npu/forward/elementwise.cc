// Copies, fills, arithmetic and activations.

#include <algorithm>

#include "cc/kernels/npu/common.h"

namespace oarlock::npu {
namespace {

bool assign(const Tensor& x, Tensor* out) {
  copy_into(*out, x);
  return true;
}

bool full(const Scalar& value, Tensor* out) {
  // Converted on the host, which checks the range as the CPU kernel does.
  const Scalar element = item_of(scalar_tensor(value, out->dtype()));
  return out->numel() == 0 ||
         launch(aclnn::kInplaceFillScalar, reshaped(*out, {out->numel()}), element);
}

bool shape(const Tensor& input, Tensor* out) {
  const Tensor sizes = Tensor::empty(out->shape(), DType::INT64);
  std::copy(input.shape().begin(), input.shape().end(), sizes.data<int64_t>());
  return assign(sizes, out);
}

template <const auto& kOp>
bool unary(const Tensor& x, Tensor* out) {
  return compute_output(*out, [&] { return launch(kOp, as_float(x), *out); });
}

template <const auto& kOp>
bool binary(const Tensor& x, const Tensor& y, Tensor* out) {
  return compute_output(*out, [&] { return launch(kOp, as_float(x), as_float(y), *out); });
}

// For an operator that scales `y` by a factor, which is 1 here.
template <const auto& kOp>
bool binary_with_alpha(const Tensor& x, const Tensor& y, Tensor* out) {
  return compute_output(*out, [&] { return launch(kOp, as_float(x), as_float(y), 1, *out); });
}

bool square(const Tensor& x, Tensor* out) { return binary<aclnn::kMul>(x, x, out); }

bool scale(const Tensor& x, const Scalar& factor, const Scalar& bias, bool bias_after_scale,
           Tensor* out) {
  return compute_output(*out, [&] {
    const auto times = factor.to<double>();
    const auto plus = bias.to<double>();
    if (plus == 0) return launch(aclnn::kMuls, as_float(x), times, *out);
    const Tensor partial = empty_like(*out);
    return bias_after_scale ? launch(aclnn::kMuls, as_float(x), times, partial) &&
                                  launch(aclnn::kAdds, partial, plus, 1, *out)
                            : launch(aclnn::kAdds, as_float(x), plus, 1, partial) &&
                                  launch(aclnn::kMuls, partial, times, *out);
  });
}

bool gelu(const Tensor& x, bool approximate, Tensor* out) {
  return compute_output(*out,
                        [&] { return launch(aclnn::kGeluV2, as_float(x), approximate, *out); });
}

[[gnu::constructor]] void add_kernels() {
  add_kernel("assign", assign);
  add_kernel("cast", assign);
  add_kernel("copy", assign);
  add_kernel("full", full);
  add_kernel("shape", shape);
  add_kernel("add", binary_with_alpha<aclnn::kAdd>);
  add_kernel("subtract", binary_with_alpha<aclnn::kSub>);
  add_kernel("multiply", binary<aclnn::kMul>);
  add_kernel("divide", binary<aclnn::kDiv>);
  add_kernel("square", square);
  add_kernel("scale", scale);
  add_kernel("neg", unary<aclnn::kNeg>);
  add_kernel("exp", unary<aclnn::kExp>);
  add_kernel("log", unary<aclnn::kLog>);
  add_kernel("sqrt", unary<aclnn::kSqrt>);
  add_kernel("tanh", unary<aclnn::kTanh>);
  add_kernel("sigmoid", unary<aclnn::kSigmoid>);
  add_kernel("relu", unary<aclnn::kRelu>);
  add_kernel("gelu", gelu);
}

}  // namespace
}  // namespace oarlock::npu
