// Tables of int64 offsets, made from indices and masks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/core/tensor.h"
#include "cc/infer_meta/subscript.h"

namespace oarlock::cpu {

// checked_index, with no call for the usual index.
inline int64_t index_within(int64_t index, int64_t size, size_t axis) {
  if (static_cast<uint64_t>(index) < static_cast<uint64_t>(size)) [[likely]] {
    return index;
  }
  return checked_index(index, size, axis);
}

// The offset of each element of a strided array, in row-major order.
Tensor offset_table(const Shape& shape, const Shape& strides);

// The broadcast sum of two tables, which are the caller's to overwrite. `total` may be undefined.
Tensor add_tables(const Tensor& total, const Tensor& table);

// Likewise `total` plus the offsets in `x` of `index` along `axis`. Throws IndexError for the first
// index that is out of range.
Tensor add_index_offsets(const Tensor& total, const Tensor& x, const Tensor& index, size_t axis);

// The offsets in `x` of the true elements of `mask`, which covers axes from `first_axis` on.
Tensor mask_offsets(const Tensor& x, const Tensor& mask, size_t first_axis);

// Whether each of the contiguous int64 `indices` is from 0 to `size` - 1.
bool are_below(const Tensor& indices, int64_t size);

}  // namespace oarlock::cpu
