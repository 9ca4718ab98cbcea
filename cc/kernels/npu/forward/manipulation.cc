// Tiling, flipping, rolling and padding, each one axis at a time.

#include "cc/kernels/npu/forward/selection.h"

namespace oarlock::npu {
namespace {

// `places` are known to lie inside the axis.
Tensor taken(const Tensor& x, int64_t axis, const Tensor& places) {
  const Selection selection(x.shape(), {axis}, axis, places);
  Tensor result = empty_like(x, selection.shape());
  selection.read(x, result);
  return result;
}

}  // namespace

void tile(const Tensor& x, Tensor* out) {
  Shape shape(out->rank() - x.rank(), 1);
  shape.append(x.shape().begin(), x.shape().end());
  Tensor result = x;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t times = out->shape()[axis] / shape[axis];
    if (times == 1) continue;
    const cpu::Lanes lanes(shape, axis);
    const int64_t block = lanes.size * lanes.inner;
    result = reshaped(result, {lanes.outer, 1, block}).broadcast_to({lanes.outer, times, block});
    shape[axis] *= times;
  }
  copy_into(reshaped(*out, result.shape()), result);
}

void flip(const Tensor& x, const IntArray& axes, Tensor* out) {
  Tensor result = x;
  for (size_t i = 0; i < axes.size() && x.rank() > 0; ++i) {
    const int64_t size = x.size(axes[i]);
    result =
        taken(result, normalize_axis(axes[i], x.rank()), steps(size - 1, size, -1, x.device()));
  }
  copy_into(*out, result);
}

void roll(const Tensor& x, const IntArray& shifts, const IntArray& axes, Tensor* out) {
  if (axes.empty() || x.rank() == 0) {
    Tensor line = flat(*out);
    return roll(flat(x), {shifts[0]}, {0}, &line);
  }
  Tensor source = x;
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = normalize_axis(axes[i], x.rank());
    const int64_t size = x.shape()[axis];
    const int64_t shift = (shifts[i] % size + size) % size;
    const Tensor target = i + 1 == axes.size() ? *out : empty_like(x);
    copy_into(narrow(target, axis, shift, size - shift), narrow(source, axis, 0, size - shift));
    copy_into(narrow(target, axis, 0, shift), narrow(source, axis, size - shift, shift));
    source = target;
  }
}

void pad(const Tensor& x, const IntArray& paddings, const std::string& mode, const Scalar& value,
         Tensor* out) {
  if (mode == "constant") {
    fill_with(*out, value);
    return copy_into(cpu::without_padding(*out, paddings), x);
  }
  Tensor result = x;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (out->shape()[axis] == x.shape()[axis]) continue;
    result = taken(result, axis,
                   padding_sources(x.shape()[axis], paddings[2 * axis], paddings[2 * axis + 1],
                                   mode, x.device()));
  }
  copy_into(*out, result);
}

}  // namespace oarlock::npu
