#include "cc/infer_meta/common.h"

namespace oarlock {

void AllGatherInferMeta(const TensorMeta& x, int64_t ranks, TensorMeta* out) {
  OARLOCK_CHECK(ranks > 0, ValueError, "ranks must be positive, got ", ranks);
  Shape shape = {ranks};
  for (const int64_t size : x.shape) shape.push_back(size);
  *out = {shape, x.dtype};
}

void ReduceScatterInferMeta(const TensorMeta& x, TensorMeta* out) {
  check_rank_at_least("x", x, 1);
  Shape shape;
  for (size_t axis = 1; axis < x.shape.size(); ++axis) shape.push_back(x.shape[axis]);
  *out = {shape, x.dtype};
}

}  // namespace oarlock
