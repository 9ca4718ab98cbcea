// Reading a composite's tensors as numbers. While it is traced there are none to read.
#pragma once

#include "cc/composite/rows.h"

namespace oarlock::composite {

// The value of a 0-d tensor of integers.
inline int64_t count_in(const Tensor& x) {
  return x.is_placeholder() ? kUnknownDim : item_of(x).to<int64_t>();
}

// Checks that `x` holds integers from `least` to `most`, and gives them as int64.
inline Tensor integers_within(const char* name, const Tensor& x, int64_t least, int64_t most) {
  check_index_dtype(name, x.dtype());
  if (!x.is_placeholder() && x.numel() > 0 && is_known(most)) {
    for (int64_t extreme : {count_in(min(x)), count_in(max(x))}) {
      OARLOCK_CHECK(!is_known(extreme) || (extreme >= least && extreme <= most), IndexError, name,
                    " must be from ", least, " to ", most, ", got ", extreme);
    }
  }
  return with_dtype(x, DType::INT64);
}

// The elements of `x`, through which no gradient flows.
inline Tensor held_constant(const Tensor& x) { return x.alias(); }

}  // namespace oarlock::composite
