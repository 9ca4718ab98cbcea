// Changes of a tensor's shape or dtype, in place.
#include "cc/composite/rows.h"

namespace oarlock::composite {
namespace {

// A bool tensor keeps its memory, so that its views see the result.
Tensor& compared(Tensor& x, const Tensor& result) {
  OARLOCK_CHECK(shapes_agree(x.shape(), result.shape()), ValueError, "a result of shape ",
                result.shape(), " cannot be written in place to a tensor of shape ", x.shape());
  return x.dtype() == DType::BOOL ? oarlock::write_out_(x, result) : rebind_(x, result);
}

}  // namespace

Tensor& reshape_(Tensor& x, const IntArray& shape) { return rebind_(x, reshape(x, shape)); }

Tensor& flatten_(Tensor& x, int start_axis, int stop_axis) {
  return rebind_(x, flatten(x, start_axis, stop_axis));
}

Tensor& squeeze_(Tensor& x, const IntArray& axis) { return rebind_(x, squeeze(x, axis)); }
Tensor& unsqueeze_(Tensor& x, const IntArray& axis) { return rebind_(x, unsqueeze(x, axis)); }
Tensor& transpose_(Tensor& x, const IntArray& perm) { return rebind_(x, transpose(x, perm)); }
Tensor& t_(Tensor& input) { return rebind_(input, oarlock::t(input)); }

Tensor& cast_(Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : rebind_(x, cast(x, dtype));
}

Tensor& resize_(Tensor& x, const IntArray& shape, bool) {
  const int64_t count = numel_of(shape);
  if (dims_agree(count, x.numel())) return rebind_(x, reshape(x, shape));
  const int64_t kept = std::min(count, x.numel());
  const Tensor added = full({count - kept}, 0, x.dtype(), x.device());
  return rebind_(x, reshape(concat({part(flatten(x), 0, 0, kept), added}), shape));
}

Tensor& equal_(Tensor& x, const Tensor& y) { return compared(x, equal(x, y)); }
Tensor& not_equal_(Tensor& x, const Tensor& y) { return compared(x, not_equal(x, y)); }
Tensor& less_than_(Tensor& x, const Tensor& y) { return compared(x, less_than(x, y)); }
Tensor& less_equal_(Tensor& x, const Tensor& y) { return compared(x, less_equal(x, y)); }
Tensor& greater_than_(Tensor& x, const Tensor& y) { return compared(x, greater_than(x, y)); }
Tensor& greater_equal_(Tensor& x, const Tensor& y) { return compared(x, greater_equal(x, y)); }

}  // namespace oarlock::composite
