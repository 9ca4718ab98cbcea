#include "cc/kernels/cpu/common/layouts.h"

#include <algorithm>

#include "cc/core/copy.h"

namespace oarlock::cpu {

Tensor with_axis_last(const Tensor& x, int64_t axis) {
  const size_t moved = normalize_axis(axis, x.rank());
  if (moved + 1 >= x.rank()) return x;
  Shape shape = x.shape();
  Shape strides = x.strides();
  std::rotate(shape.begin() + moved, shape.begin() + moved + 1, shape.end());
  std::rotate(strides.begin() + moved, strides.begin() + moved + 1, strides.end());
  return x.as_strided(shape, strides, x.offset());
}

RowsOutput::RowsOutput(const Tensor& target, int64_t axis)
    : target_(with_axis_last(target, axis)),
      rows_(target_.is_contiguous() ? target_ : Tensor::empty(target_.shape(), target.dtype())) {}

void RowsOutput::finish() const {
  if (!rows_.is_same(target_)) copy_into(target_, rows_);
}

Tensor contiguous_if_given(const std::optional<Tensor>& x) { return x ? contiguous(*x) : Tensor(); }

}  // namespace oarlock::cpu
