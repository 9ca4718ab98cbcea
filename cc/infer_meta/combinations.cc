#include <algorithm>

#include "cc/infer_meta/common.h"

namespace oarlock {
namespace {

// It overflows within 64 steps, if at all.
int64_t ways_to_choose(int64_t size, int64_t chosen) {
  if (!is_known(size)) return kUnknownDim;
  int64_t ways = chosen <= size;
  for (int64_t i = 0; i < std::min(chosen, size - chosen); ++i) {
    ways = multiply_dims(ways, size - i) / (i + 1);
  }
  return ways;
}

}  // namespace

void CombinationIndicesInferMeta(const TensorMeta& x, int r, bool with_replacement,
                                 TensorMeta* out) {
  check_rank_is("x", x, 1);
  OARLOCK_CHECK(r > 0, ValueError, "r must be positive, got ", r);
  *out = {{ways_to_choose(add_dims(x.size(0), with_replacement ? r - 1 : 0), r), r}, DType::INT64};
}

}  // namespace oarlock
