// Basic indexing, as arithmetic on sizes and strides.
#pragma once

#include <string_view>

#include "cc/core/shape.h"

namespace oarlock {

struct StridedLayout {
  Shape shape;
  Shape strides;
  int64_t offset = 0;
};

// The layout of `x[key]`; the `subscript` operator describes `key` and `numbers`.
StridedLayout apply_subscript(const StridedLayout& x, std::string_view key,
                              const IntArray& numbers);

// Maps -size..size-1 to 0..size-1, or throws IndexError.
int64_t checked_index(int64_t index, int64_t size, int64_t axis);

}  // namespace oarlock
