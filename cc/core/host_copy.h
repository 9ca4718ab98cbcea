// The loops under copy_into, which kernels also use to gather and widen a tile of an operand.
#pragma once

#include "cc/core/tensor.h"

namespace oarlock::detail {

// Both are in host memory, have one shape, are not empty, and do not overlap.
void copy_on_host(const Tensor& target, const Tensor& source);

// How rows and columns lie in memory. Strides count elements.
struct BlockLayout {
  DType dtype;
  int64_t row_stride;
  int64_t column_stride = 1;
};

// Copies and converts on the calling thread. It reads along the source's smaller stride, so it is
// at its best with a target that stays in the cache.
void copy_block(void* target, BlockLayout to, const void* source, BlockLayout from, int64_t rows,
                int64_t columns);

inline void convert_span(void* target, DType to, const void* source, DType from, int64_t count) {
  copy_block(target, {to, count}, source, {from, count}, 1, count);
}

}  // namespace oarlock::detail
