// The windows that pooling shares with its gradients.
#pragma once

#include <cstdint>
#include <vector>

#include "cc/infer_meta/windows.h"
#include "cc/kernels/cpu/simd/panels.h"

namespace oarlock::cpu {

struct PoolSpans {
  std::vector<PoolSpan> rows, columns;
};

PoolSpans sliding_spans(const Windows& windows, bool exclusive, int divisor = 0);
PoolSpans adaptive_spans(const Shape& x, const Shape& out);

}  // namespace oarlock::cpu
