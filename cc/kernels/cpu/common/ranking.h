// What composites ask of the CPU about the order of elements, where no whole sort is needed.
#pragma once

#include <optional>

#include "cc/core/tensor.h"

namespace oarlock::cpu {

// take_along_axis(argsort(rows), ranks, -1), for a few int64 `ranks` in each row, all in range.
Tensor places_of_ranks(const Tensor& rows, const Tensor& ranks);

// Equal elements form a group, and the groups are in ascending order.
struct Groups {
  Tensor first;       // For each group, the place of its first element.
  Tensor of_element;  // For each element, its group.
};

// The groups of all elements of `x`, or nothing if they are many or one is NaN.
std::optional<Groups> few_groups(const Tensor& x);

}  // namespace oarlock::cpu
