#include "cc/kernels/cpu/common/views.h"

#include <algorithm>
#include <optional>

#include "cc/core/copy.h"
#include "cc/infer_meta/subscript.h"

namespace oarlock::cpu {
namespace {

// Strides that show the elements of `x`, in order, under `shape`. There are some if each new axis
// lies within one run of evenly spaced elements.
std::optional<Shape> view_strides(const Tensor& x, const Shape& shape) {
  Shape strides(shape.size(), 1);
  size_t source = x.rank();
  int64_t run_left = 1;
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    while (run_left % shape[axis] != 0) {
      if (x.shape()[--source] == 1) continue;
      if (run_left == 1) stride = x.strides()[source];
      if (x.strides()[source] != stride * run_left) return std::nullopt;
      run_left *= x.shape()[source];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    run_left /= shape[axis];
  }
  return strides;
}

// An empty tensor's strides can be too large to add up.
Tensor empty_view(const Tensor& x, const Shape& shape) {
  return x.as_strided(shape, contiguous_strides(shape), 0);
}

}  // namespace

Tensor narrow(const Tensor& x, size_t axis, int64_t start, int64_t length) {
  Shape shape = x.shape();
  shape[axis] = length;
  return x.as_strided(shape, x.strides(), x.offset() + start * x.strides()[axis]);
}

Tensor slice_at(const Tensor& x, size_t axis, int64_t index) {
  Shape shape = x.shape();
  Shape strides = x.strides();
  shape.erase(shape.begin() + axis);
  strides.erase(strides.begin() + axis);
  return x.as_strided(shape, strides, x.offset() + index * x.strides()[axis]);
}

Tensor permuted(const Tensor& x, const IntArray& perm) {
  Shape shape;
  Shape strides;
  for (int64_t given : perm) {
    const int64_t axis = normalize_axis(given, x.rank());
    shape.push_back(x.shape()[axis]);
    strides.push_back(x.strides()[axis]);
  }
  return x.as_strided(shape, strides, x.offset());
}

Tensor diagonal_view(const Tensor& x, int64_t offset, int axis1, int axis2) {
  const size_t down = normalize_axis(axis1, x.rank());
  const size_t across = normalize_axis(axis2, x.rank());
  const int64_t rows = x.shape()[down];
  const int64_t columns = x.shape()[across];
  const int64_t first_row = -std::clamp<int64_t>(offset, -rows, 0);
  const int64_t first_column = std::clamp<int64_t>(offset, 0, columns);
  Shape shape;
  Shape strides;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (axis == down || axis == across) continue;
    shape.push_back(x.shape()[axis]);
    strides.push_back(x.strides()[axis]);
  }
  shape.push_back(std::min(rows - first_row, columns - first_column));
  if (numel_of(shape) == 0) return empty_view(x, shape);
  strides.push_back(x.strides()[down] + x.strides()[across]);
  const int64_t skipped = first_row * x.strides()[down] + first_column * x.strides()[across];
  return x.as_strided(shape, strides, x.offset() + skipped);
}

Tensor subscript_view(const Tensor& x, const std::string& key, const IntArray& numbers) {
  OARLOCK_CHECK(is_known(numbers), IndexError, "index ", kUnknownDim, " is out of range");
  const StridedLayout view = apply_subscript({x.shape(), x.strides(), x.offset()}, key, numbers);
  return x.as_strided(view.shape, view.strides, view.offset);
}

Tensor without_padding(const Tensor& padded, const IntArray& paddings) {
  Shape shape = padded.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] -= paddings[2 * axis] + paddings[2 * axis + 1];
  }
  if (numel_of(shape) == 0) return empty_view(padded, shape);
  int64_t offset = padded.offset();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    offset += paddings[2 * axis] * padded.strides()[axis];
  }
  return padded.as_strided(shape, padded.strides(), offset);
}

Tensor reshaped(const Tensor& x, const Shape& shape) {
  OARLOCK_CHECK(numel_of(shape) == x.numel(), ValueError, "cannot reshape ", x.shape(), " to ",
                shape);
  if (!x.is_contiguous()) {
    if (const auto strides = view_strides(x, shape)) {
      return x.as_strided(shape, *strides, x.offset());
    }
  }
  const Tensor dense = contiguous(x);
  return dense.as_strided(shape, contiguous_strides(shape), dense.offset());
}

Lanes::Lanes(const Shape& shape, int64_t axis) {
  const size_t along = normalize_axis(axis, shape.size());
  for (size_t i = 0; i < shape.size(); ++i)
    (i < along ? outer : i > along ? inner : size) *= shape[i];
  if (size == 0) outer = 0;
}

Lanes::Lanes(const Shape& shape, const IntArray& optional_axis)
    : Lanes(optional_axis.empty() ? Shape{numel_of(shape)} : shape,
            optional_axis.empty() ? 0 : optional_axis[0]) {}

}  // namespace oarlock::cpu
