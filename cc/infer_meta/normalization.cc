#include "cc/infer_meta/common.h"
#include "cc/infer_meta/dtypes.h"

namespace oarlock {
namespace {

// Paddle's LayerNorm keeps its parameters flat, so both shapes are taken.
void check_parameter(const char* name, const TensorMeta* parameter, const Shape& shape,
                     DType dtype) {
  if (parameter == nullptr) return;
  check_dtype_suits(name, parameter->dtype, dtype);
  check_shape_is(name, *parameter, parameter->rank() == 1 ? Shape{numel_of(shape)} : shape);
}

}  // namespace

void SoftmaxInferMeta(const TensorMeta& x, int axis, DType dtype, TensorMeta* out) {
  *out = {x.shape, dtype_or(dtype, x.dtype)};
  if (dtype == DType::UNDEFINED) check_dtype_among("x", x.dtype, kFloatingDTypes);
  normalize_axis(axis, x.rank());
}

void LayerNormInferMeta(const TensorMeta& x, const IntArray& normalized_shape,
                        const TensorMeta* weight, const TensorMeta* bias, double epsilon,
                        TensorMeta* out) {
  const size_t count = normalized_shape.size();
  OARLOCK_CHECK(count >= 1 && count <= x.rank() &&
                    shapes_agree(Shape(x.shape.end() - count, x.shape.end()), normalized_shape),
                ValueError, "normalized_shape must be the last sizes of x, but it is ",
                normalized_shape, " and x has shape ", x.shape);
  OARLOCK_CHECK(epsilon >= 0, ValueError, "epsilon must not be negative, got ", epsilon);
  check_parameter("weight", weight, normalized_shape, x.dtype);
  check_parameter("bias", bias, normalized_shape, x.dtype);
  *out = x;
}

void FusedAddLayerNormInferMeta(const TensorMeta& x, const TensorMeta& residual,
                                const TensorMeta* weight, const TensorMeta* bias, double epsilon,
                                TensorMeta* out) {
  check_rank_at_least("x", x, 1);
  check_dtype_is("residual", residual.dtype, x.dtype);
  check_shape_is("residual", residual, x.shape);
  LayerNormInferMeta(x, {x.shape.back()}, weight, bias, epsilon, out);
}

}  // namespace oarlock
