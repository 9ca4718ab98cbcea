// Rules of the ops that lay a tensor's memory out anew.
#include "cc/core/dispatch.h"
#include "cc/core/unknown_value_error.h"
#include "cc/infer_meta/common.h"

namespace oarlock {

// A program gives each of its tensors one dtype and one rank.
void RebindInferMeta(const TensorMeta& value, TensorMeta* out) {
  OARLOCK_CHECK(!ShapeOnlyGuard::active(), UnknownValueError,
                "a change of shape or dtype in place cannot be converted. Call the function "
                "without the underscore, and keep its result");
  *out = {value.shape, value.dtype};
}

void AsStridedInferMeta(const TensorMeta& x, const IntArray& shape, const IntArray& stride,
                        int64_t offset, TensorMeta* out) {
  OARLOCK_CHECK(shape.size() == stride.size(), ValueError, "the shape ", shape, " and the strides ",
                stride, " differ in length");
  const auto size = static_cast<int64_t>(size_of(x.dtype));
  OARLOCK_CHECK(!is_known(offset) || (offset >= 0 && offset % size == 0), ValueError,
                "offset counts bytes, so it must be a multiple of ", size,
                " and not negative, got ", offset);
  for (const int64_t step : stride) {
    OARLOCK_CHECK(!is_known(step) || step >= 0, ValueError, "the strides ", stride,
                  " are negative");
  }
  *out = {shape, x.dtype};
  if (numel_of(shape) == 0 || !is_known(shape) || !is_known(stride) || !is_known(offset)) return;
  int64_t last = offset / size;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    last = add_dims(last, multiply_dims(shape[axis] - 1, stride[axis]));
  }
  OARLOCK_CHECK(!is_known(x.numel()) || last < x.numel(), ValueError, "the shape ", shape,
                " with strides ", stride, " reaches element ", last, ", but x has ", x.numel());
}

void ReinterpretInferMeta(const TensorMeta& x, DType dtype, TensorMeta* out) {
  OARLOCK_CHECK(dtype != DType::UNDEFINED, TypeError, "expected a dtype");
  // Kernels may assume that a bool is 0 or 1.
  OARLOCK_CHECK(dtype != DType::BOOL, TypeError, "not every byte is a bool; use astype");
  *out = {x.shape, dtype};
  const auto from = static_cast<int64_t>(size_of(x.dtype));
  const auto to = static_cast<int64_t>(size_of(dtype));
  if (from == to) return;
  check_rank_at_least("x", x, 1);
  const int64_t bytes = multiply_dims(x.size(-1), from);
  OARLOCK_CHECK(!is_known(bytes) || bytes % to == 0, ValueError, "the last axis of ", x, " has ",
                bytes, " bytes, which is no whole number of ", dtype);
  out->shape[x.shape.size() - 1] = is_known(bytes) ? bytes / to : bytes;
}

}  // namespace oarlock
