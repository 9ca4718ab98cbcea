// Shapes, and arithmetic on sizes that tracing may leave unknown.
#pragma once

#include <cstdint>
#include <string>

#include "cc/core/small_vector.h"

namespace oarlock {

using Shape = SmallVector<int64_t, 6>;
using IntArray = Shape;  // The YAML dialect's list of integers.

inline constexpr size_t kMaxRank = 32;

// A size, or an entry of an IntArray, that is known only when a traced program runs. It is not -1,
// which already means "the rest" to reshape and "the last" as an axis or an index.
inline constexpr int64_t kUnknownDim = INT64_MIN;

constexpr bool is_known(int64_t dim) { return dim != kUnknownDim; }
bool is_known(const Shape& shape);

// Whether the two can be equal when the program runs.
constexpr bool dims_agree(int64_t a, int64_t b) { return a == b || !is_known(a) || !is_known(b); }
bool shapes_agree(const Shape& a, const Shape& b);

// Unknown if an operand is. They throw OverflowError.
int64_t add_dims(int64_t a, int64_t b);
int64_t multiply_dims(int64_t a, int64_t b);

// The number of elements, unknown if a size is. Throws for a negative size, a rank above kMaxRank,
// or sizes whose product overflows, even where a zero among them makes the tensor empty.
int64_t numel_of(const Shape& shape);

// Maps -rank..rank-1 to 0..rank-1, or throws IndexError. A 0-d tensor takes 0 and -1.
int64_t normalize_axis(int64_t axis, size_t rank);

// NumPy's rule. Throws ValueError.
Shape broadcast_shapes(const Shape& a, const Shape& b);

// Row-major, in elements.
Shape contiguous_strides(const Shape& shape);

std::string to_string(const Shape& shape);  // "[2, ?, 3]"

}  // namespace oarlock
