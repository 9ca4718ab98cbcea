// Writes to chosen elements, with Paddle's arguments.
#include "cc/composite/common.h"

namespace oarlock::composite {
namespace {

// The axis at which each index applies, when they start at the first and follow one another.
IntArray leading_axes(const std::vector<Tensor>& indices) {
  IntArray axes;
  int64_t next = 0;
  for (const Tensor& index : indices) {
    axes.push_back(next);
    next += index.dtype() == DType::BOOL ? static_cast<int64_t>(index.rank()) : 1;
  }
  return axes;
}

// `alpha * value`, which is one number or has a slice for each entry of `index`.
Tensor addend(const Tensor& x, const Tensor& index, int axis, const Tensor& value,
              const Scalar& alpha) {
  OARLOCK_CHECK(x.rank() > 0, IndexError, "axis ", axis, " is out of range for the shape []");
  check_index_dtype("index", index.dtype());
  OARLOCK_CHECK(index.rank() <= 1, ValueError, "index must be 1-d, got the shape ", index.shape());
  Shape slices = x.shape();
  slices[normalize_axis(axis, x.rank())] = index.numel();
  if (value.rank() > 0) check_shape_is("value", value.meta(), slices);
  if (value_or(alpha, 1) == 1) return value;
  return scale(with_dtype(value, promote_with_number(value.dtype(), alpha)), alpha);
}

}  // namespace

Tensor paddle_index_put(const Tensor& x, const std::vector<Tensor>& indices, const Tensor& value,
                        bool accumulate) {
  return index_put(x, indices, value, leading_axes(indices), 0, accumulate);
}

Tensor& paddle_index_put_(Tensor& x, const std::vector<Tensor>& indices, const Tensor& value,
                          bool accumulate) {
  return index_put_(x, indices, value, leading_axes(indices), 0, accumulate);
}

Tensor index_add(const Tensor& x, const Tensor& index, int axis, const Tensor& value,
                 const Scalar& alpha) {
  const Tensor scaled = addend(x, index, axis, value, alpha);
  const auto along = static_cast<int>(normalize_axis(axis, x.rank()));
  return index_put(x, {flatten(index)}, scaled, {along}, along, true);
}

Tensor& index_add_(Tensor& x, const Tensor& index, int axis, const Tensor& value,
                   const Scalar& alpha) {
  const Tensor scaled = addend(x, index, axis, value, alpha);
  const auto along = static_cast<int>(normalize_axis(axis, x.rank()));
  return index_put_(x, {flatten(index)}, scaled, {along}, along, true);
}

Tensor scatter_nd(const Tensor& index, const Tensor& updates, const IntArray& shape) {
  return scatter_nd_add(expand(number(0, updates), shape), index, updates);
}

}  // namespace oarlock::composite
