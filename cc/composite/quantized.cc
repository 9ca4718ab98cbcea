// Weights that are stored narrow.
#include "cc/infer_meta/quantized.h"

#include "cc/composite/common.h"
#include "cc/ops/fused_api.h"

namespace oarlock::composite {

Tensor dequantize(const Tensor& weight, const std::optional<Tensor>& scale, DType dtype) {
  if (!scale) return with_dtype(weight, dtype);
  check_rank_at_least("weight", weight.meta(), 1);
  Shape one_for_each_row = weight.shape();
  one_for_each_row.back() = 1;
  check_shape_is("scale", scale->meta(), one_for_each_row);
  return with_dtype(widened(weight, dtype) * widened(*scale, dtype), dtype);
}

// It lies as the parameter did, so that `reshape` gives a view, and not a copy that takes writes.
Tensor widened_weight(const Tensor& weight, const std::optional<Tensor>& scale, DType dtype,
                      bool transposed) {
  check_rank_is("weight", weight.meta(), 2);
  Tensor wide = composite::dequantize(weight, scale, dtype);
  if (transposed) wide = transpose(wide, {1, 0});
  if (!wide.is_contiguous() || wide.storage() == weight.storage()) wide = assign(wide);
  if (wide.storage()) wide.storage().mark_as_widened_weight();
  return wide;
}

Tensor quantized_linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& scale,
                        const std::optional<Tensor>& bias) {
  Tensor out;
  if (is_on_host(x)) {
    out = quantized_matmul(x, weight, scale);
  } else {
    // Other devices, and exporters, know these ops.
    TensorMeta checked;
    QuantizedMatmulInferMeta(x.meta(), weight.meta(), scale ? &scale->meta() : nullptr, &checked);
    out = matmul(x, composite::dequantize(weight, scale, x.dtype()), false, true);
  }
  if (!bias) return out;
  check_shape_is("bias", bias->meta(), {weight.size(0)});
  return out + with_dtype(*bias, x.dtype());
}

}  // namespace oarlock::composite
