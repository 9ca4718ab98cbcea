// What every form of attention asks of its inputs.
#pragma once

#include "cc/core/tensor_meta.h"

namespace oarlock {

void check_attention_inputs(const TensorMeta& query, const TensorMeta& key,
                            const TensorMeta& value);

}  // namespace oarlock
