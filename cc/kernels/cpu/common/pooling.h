// The windows that pooling shares with its gradients.
#pragma once

#include <cstdint>
#include <vector>

#include "cc/infer_meta/windows.h"

namespace oarlock::cpu {

// One window along one axis: the input that it covers, and what a mean over it divides by.
// One that holds only padding covers nothing.
struct PoolSpan {
  int64_t begin, end, divisor;
};

// In a mask, for a window that covers nothing.
inline constexpr int64_t kNoPlace = -1;

struct PoolSpans {
  std::vector<PoolSpan> rows, columns;
};

PoolSpans sliding_spans(const Windows& windows, bool exclusive, int divisor = 0);
PoolSpans adaptive_spans(const Shape& x, const Shape& out);

}  // namespace oarlock::cpu
