#include <string_view>

#include "cc/infer_meta/common.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock {
namespace {

Shape batch_of(const Shape& shape) {
  return shape.size() > 2 ? Shape(shape.begin(), shape.end() - 2) : Shape();
}

struct KnownActivation {
  Activation activation;
  const char* name;
  std::string_view op;  // That computes it alone,
  bool flag = false;    // with this for its attribute, if it has one.
};
constexpr KnownActivation kActivations[] = {
    {Activation::kNone, "none"},
    {Activation::kRelu, "relu", "relu"},
    {Activation::kTanh, "tanh", "tanh"},
    {Activation::kSigmoid, "sigmoid", "sigmoid"},
    {Activation::kGelu, "gelu", "gelu"},
    {.activation = Activation::kGeluTanh, .name = "gelu_tanh", .op = "gelu", .flag = true},
    {Activation::kSilu, "silu", "silu"},
};

}  // namespace

const char* activation_name(std::string_view op, bool flag) {
  for (const KnownActivation& known : kActivations) {
    if (known.op == op && known.flag == flag) return known.name;
  }
  return nullptr;
}

Activation parse_activation(const std::string& name) {
  for (const KnownActivation& known : kActivations) {
    if (name == known.name) return known.activation;
  }
  OARLOCK_THROW(ValueError, "activation must be none, relu, tanh, sigmoid, gelu, gelu_tanh or silu",
                ", got \"", name, "\"");
}

void MatmulInferMeta(const TensorMeta& x, const TensorMeta& y, bool transpose_x, bool transpose_y,
                     TensorMeta* out) {
  check_dtype_is("y", y.dtype, x.dtype);
  check_rank_at_least("x", x, 1);
  check_rank_at_least("y", y, 1);
  const int64_t x_depth = x.size(x.rank() > 1 && transpose_x ? -2 : -1);
  const int64_t y_depth = y.size(y.rank() > 1 && !transpose_y ? -2 : -1);
  OARLOCK_CHECK(dims_agree(x_depth, y_depth), ValueError, "cannot multiply x of shape ", x.shape,
                transpose_x ? " (transposed)" : "", " by y of shape ", y.shape,
                transpose_y ? " (transposed)" : "", ": the inner sizes ", x_depth, " and ", y_depth,
                " differ");
  *out = {broadcast_shapes(batch_of(x.shape), batch_of(y.shape)), x.dtype};
  if (x.rank() > 1) out->shape.push_back(x.size(transpose_x ? -1 : -2));
  if (y.rank() > 1) out->shape.push_back(y.size(transpose_y ? -2 : -1));
}

void LinearInferMeta(const TensorMeta& x, const TensorMeta& weight, const TensorMeta* bias,
                     TensorMeta* out) {
  check_dtype_is("weight", weight.dtype, x.dtype);
  check_rank_at_least("x", x, 1);
  check_rank_is("weight", weight, 2);
  OARLOCK_CHECK(dims_agree(x.shape.back(), weight.shape[0]), ValueError, "x of shape ", x.shape,
                " does not fit weight of shape ", weight.shape, ", which is [in, out]");
  *out = x;
  out->shape.back() = weight.shape[1];
  if (bias == nullptr) return;
  check_dtype_is("bias", bias->dtype, x.dtype);
  check_shape_is("bias", *bias, {weight.shape[1]});
}

void FusedLinearActivationInferMeta(const TensorMeta& x, const TensorMeta& weight,
                                    const TensorMeta* bias, const std::string& activation,
                                    TensorMeta* out, TensorMeta* pre_activation) {
  LinearInferMeta(x, weight, bias, out);
  *pre_activation = {needs_input(parse_activation(activation)) ? out->shape : Shape{0}, x.dtype};
}

}  // namespace oarlock
