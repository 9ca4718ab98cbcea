// Arguments that have a number for each spatial axis.
#pragma once

#include "cc/composite/common.h"

namespace oarlock::composite {

// One number for each of `axes` axes, from one for all if need be.
inline IntArray per_axis(const char* name, const IntArray& values, size_t axes, int64_t least) {
  OARLOCK_CHECK(values.size() == 1 || values.size() == axes, ValueError, name, " must have 1 or ",
                axes, " numbers, got ", values);
  for (int64_t value : values) {
    OARLOCK_CHECK(!is_known(value) || value >= least, ValueError, name, " must be at least ", least,
                  ", got ", values);
  }
  return values.size() == 1 ? IntArray(axes, values[0]) : values;
}

// A before and an after for each of three axes, from one, three or six numbers.
inline IntArray six_sides(const IntArray& padding) {
  if (padding.size() == 6) return per_axis("padding", padding, 6, 0);
  const IntArray each = per_axis("padding", padding, 3, 0);
  return {each[0], each[0], each[1], each[1], each[2], each[2]};
}

}  // namespace oarlock::composite
