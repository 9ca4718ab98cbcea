#include "cc/kernels/cpu/common/boxes.h"

#include <algorithm>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {

Boxes::Boxes(const Shape& shape, AxisSet axes, int64_t limit)
    : shape_(shape), steps_(shape), starts_(shape.size(), 0) {
  int64_t elements = numel_of(shape);
  for (size_t axis = 0; axis < shape.size() && elements > limit; ++axis) {
    if (!has_axis(axes, axis)) continue;
    const int64_t per_step = elements / shape[axis];
    steps_[axis] = std::max<int64_t>(limit / per_step, 1);
    elements = per_step * steps_[axis];
  }
}

Boxes Boxes::to_widen(const Tensor& x) {
  return Boxes(x.shape(), ~AxisSet{0}, is_narrow(x.dtype()) ? 1 << 18 : INT64_MAX);
}

Boxes Boxes::to_widen_along(const Tensor& x, size_t axis) {
  return Boxes(x.shape(), AxisSet{1} << axis, is_narrow(x.dtype()) ? 1 << 20 : INT64_MAX);
}

bool Boxes::next() {
  if (!std::exchange(begun_, true)) return true;
  for (size_t axis = shape_.size(); axis-- > 0; starts_[axis] = 0) {
    starts_[axis] += steps_[axis];
    if (starts_[axis] < shape_[axis]) return true;
  }
  return false;
}

int64_t Boxes::size(size_t axis) const {
  return std::min(steps_[axis], shape_[axis] - starts_[axis]);
}

Tensor Boxes::part(const Tensor& x) const {
  Tensor view = x;
  for (size_t own = 0; own < x.rank(); ++own) {
    const size_t axis = own + shape_.size() - x.rank();
    if (steps_[axis] < shape_[axis] && x.shape()[own] != 1) {
      view = narrow(view, own, start(axis), size(axis));
    }
  }
  return view;
}

WideResult::WideResult(const Tensor& target)
    : target_(target),
      wide_(target.is_contiguous() && !is_narrow(target.dtype())
                ? target
                : Tensor::empty(target.shape(), compute_dtype(target.dtype()))) {}

void WideResult::finish() const {
  if (!is_same_view(target_, wide_)) copy_into(target_, wide_);
}

}  // namespace oarlock::cpu
