// Kernels for a `concat` of a tensor that grows and its addition, which are their two inputs.
#pragma once

#include <cstdint>
#include <memory>

#include "cc/graph/call.h"

namespace oarlock::graph {

// For a loop. The result gets room to spare, and the next round writes only what is new. Where an
// earlier axis has several slices, that room lies between them, as gaps.
std::shared_ptr<const FusedKernel> growing_kernel(int64_t axis, bool may_have_gaps);

// For a result that the caller passes in again. The caller may still hold it and write to it, so
// its memory cannot be shared. But it has most often dropped the result before that, which needs
// only two additions to become the next.
std::shared_ptr<const FusedKernel> alternating_kernel(int64_t axis);

}  // namespace oarlock::graph
