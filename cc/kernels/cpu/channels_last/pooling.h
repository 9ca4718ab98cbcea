// Pools images, on the thread pool.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/channels_last/loops.h"
#include "cc/kernels/cpu/common/pooling.h"

namespace oarlock::cpu::channels_last {

enum class Pool : uint8_t { LARGEST, MEAN };

void pool(Pool kind, const Images& in, const PoolSpans& spans, const Images& out);

}  // namespace oarlock::cpu::channels_last
