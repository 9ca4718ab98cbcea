// The shape rule that quantized_linear shares with its kernel.
#pragma once

#include "cc/core/tensor_meta.h"

namespace oarlock {

void QuantizedMatmulInferMeta(const TensorMeta& x, const TensorMeta& weight,
                              const TensorMeta* scale, TensorMeta* out);

}  // namespace oarlock
