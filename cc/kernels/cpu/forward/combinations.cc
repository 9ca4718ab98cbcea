#include <algorithm>

#include "cc/core/tensor.h"

namespace oarlock::cpu {

// Each row is the one before, with its last position that can still grow raised by one.
void combination_indices(const Tensor& x, bool with_replacement, Tensor* out) {
  const int64_t r = out->size(1), gap = with_replacement ? 0 : 1;
  for (int64_t index = 0; index < out->size(0); ++index) {
    int64_t* row = out->data<int64_t>() + index * r;
    int64_t raised = 0;
    row[0] = 0;
    if (index > 0) {
      std::copy_n(row - r, r, row);
      raised = r - 1;
      while (row[raised] == x.size(0) - 1 - gap * (r - 1 - raised)) --raised;
      ++row[raised];
    }
    for (int64_t i = raised + 1; i < r; ++i) row[i] = row[i - 1] + gap;
  }
}

}  // namespace oarlock::cpu
