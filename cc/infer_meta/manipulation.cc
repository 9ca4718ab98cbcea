#include <algorithm>

#include "cc/infer_meta/common.h"

namespace oarlock {
namespace {

constexpr int64_t kNoAxis = -1;

// What the tensors have in common: everything but the size of `free_axis`.
TensorMeta common_meta(const std::vector<TensorMeta>& tensors, int64_t free_axis) {
  TensorMeta common = tensors.front();
  for (size_t i = 1; i < tensors.size(); ++i) {
    const TensorMeta& other = tensors[i];
    OARLOCK_CHECK(other.dtype == common.dtype, TypeError, "the tensors must have one dtype, but x[",
                  i, "] is ", other.dtype, " and x[0] is ", common.dtype);
    bool fits = other.rank() == common.rank();
    for (size_t axis = 0; fits && axis < common.rank(); ++axis) {
      fits = static_cast<int64_t>(axis) == free_axis ||
             dims_agree(common.shape[axis], other.shape[axis]);
      common.shape[axis] = merge_dims(common.shape[axis], other.shape[axis]);
    }
    OARLOCK_CHECK(fits, ValueError, "x[", i, "] has the shape ", other.shape,
                  ", which does not match ", tensors.front().shape, " of x[0]");
  }
  return common;
}

void check_counts(const char* name, const IntArray& counts) {
  for (int64_t count : counts) {
    OARLOCK_CHECK(count >= 0 || !is_known(count), ValueError, name, " must not be negative, got ",
                  counts);
  }
}

}  // namespace

void ConcatInferMeta(const std::vector<TensorMeta>& x, int axis, TensorMeta* out) {
  OARLOCK_CHECK(!x.empty(), ValueError, "x must hold at least one tensor");
  check_rank_at_least("x[0]", x.front(), 1);
  const int64_t along = normalize_axis(axis, x.front().rank());
  *out = common_meta(x, along);
  int64_t total = 0;
  for (const TensorMeta& part : x) total = add_dims(total, part.shape[along]);
  out->shape[along] = total;
}

void StackInferMeta(const std::vector<TensorMeta>& x, int axis, TensorMeta* out) {
  OARLOCK_CHECK(!x.empty(), ValueError, "x must hold at least one tensor");
  *out = common_meta(x, kNoAxis);
  out->shape.insert(out->shape.begin() + normalize_axis(axis, out->rank() + 1),
                    static_cast<int64_t>(x.size()));
}

void TileInferMeta(const TensorMeta& x, const IntArray& repeat_times, TensorMeta* out) {
  check_counts("repeat_times", repeat_times);
  *out = {Shape(std::max(x.rank(), repeat_times.size()) - x.rank(), 1), x.dtype};
  out->shape.append(x.shape.begin(), x.shape.end());
  int64_t* size = out->shape.end() - repeat_times.size();
  for (int64_t count : repeat_times) {
    *size = multiply_dims(*size, count);
    ++size;
  }
}

void RepeatIndicesInferMeta(const TensorMeta& repeats, TensorMeta* out) {
  check_rank_is("repeats", repeats, 1);
  *out = {{kUnknownDim}, DType::INT64};
}

void FlipInferMeta(const TensorMeta& x, const IntArray& axis, TensorMeta* out) {
  distinct_axes(axis, x.rank());
  *out = x;
}

void RollInferMeta(const TensorMeta& x, const IntArray& shifts, const IntArray& axis,
                   TensorMeta* out) {
  OARLOCK_CHECK(shifts.size() == std::max<size_t>(axis.size(), 1), ValueError,
                "there must be one shift for each axis, or one and no axis; got the shifts ",
                shifts, " and the axes ", axis);
  for (int64_t along : axis) normalize_axis(along, x.rank());
  *out = x;
}

void PadInferMeta(const TensorMeta& x, const IntArray& paddings, const std::string& mode,
                  TensorMeta* out) {
  OARLOCK_CHECK(
      mode == "constant" || mode == "reflect" || mode == "replicate" || mode == "circular",
      ValueError, "mode must be constant, reflect, replicate or circular, got '", mode, "'");
  OARLOCK_CHECK(paddings.size() == 2 * x.rank(), ValueError,
                "paddings must hold two numbers for each axis of ", x.shape, ", got ", paddings);
  check_counts("paddings", paddings);
  *out = x;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t size = x.shape[axis];
    const int64_t before = paddings[2 * axis];
    const int64_t after = paddings[2 * axis + 1];
    const int64_t widest = std::max(before, after);
    if (widest > 0 && mode != "constant" && is_known(size)) {
      OARLOCK_CHECK(size > (mode == "reflect" ? widest : 0), ValueError, "axis ", axis, " of size ",
                    size, " is too short for ", mode, " padding of ", widest);
    }
    out->shape[axis] = add_dims(size, add_dims(before, after));
  }
}

void TriangleInferMeta(const TensorMeta& x, TensorMeta* out) {
  check_rank_at_least("x", x, 2);
  *out = x;
}

}  // namespace oarlock
