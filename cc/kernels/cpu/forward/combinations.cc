#include <cstdint>

#include "cc/core/tensor.h"

namespace oarlock::cpu {

// Each row is the one before, with its last position that can still grow raised by one.
void combination_indices(const Tensor& x, bool with_replacement, Tensor* out) {
  const int64_t count = out->size(0), r = out->size(1), last = x.size(0) - 1;
  const int64_t gap = with_replacement ? 0 : 1;
  if (count == 0) return;
  int64_t* row = out->data<int64_t>();
  for (int64_t i = 0; i < r; ++i) row[i] = i * gap;
  for (int64_t index = 1; index < count; ++index, row += r) {
    int64_t raised = r - 1;
    while (row[raised] == last - gap * (r - 1 - raised)) --raised;
    const int64_t first = row[raised] + 1;
    for (int64_t i = 0; i < r; ++i) row[r + i] = i < raised ? row[i] : first + (i - raised) * gap;
  }
}

}  // namespace oarlock::cpu
