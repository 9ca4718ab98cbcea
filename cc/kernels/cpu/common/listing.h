// Lists of integers that composites ask of the CPU, where a loop beats their passes over memory.
#pragma once

#include <cstdint>

#include "cc/core/tensor.h"

namespace oarlock::cpu {

// How often each of 0 to `size` - 1 is among the int64 `bins`. Throws IndexError for another.
Tensor occurrences(const Tensor& bins, int64_t size);

// The bin of each element of `x` among those between the evenly spaced float64 `edges`, or their
// count if it is in none. A bin includes its lower edge, and the last also its upper one.
Tensor even_bins(const Tensor& x, const Tensor& edges);

// The rows, and under them the columns, of a bool matrix's true elements. Each row has one run.
Tensor places_of_runs(const Tensor& matrix);

}  // namespace oarlock::cpu
