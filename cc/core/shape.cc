#include "cc/core/shape.h"

#include <algorithm>

#include "cc/core/errors.h"
#include "cc/core/unknown_value_error.h"

namespace oarlock {

bool is_known(const Shape& shape) {
  return std::find(shape.begin(), shape.end(), kUnknownDim) == shape.end();
}

bool shapes_agree(const Shape& a, const Shape& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), dims_agree);
}

int64_t add_dims(int64_t a, int64_t b) {
  if (!is_known(a) || !is_known(b)) return kUnknownDim;
  int64_t sum;
  OARLOCK_CHECK(!__builtin_add_overflow(a, b, &sum) && is_known(sum), OverflowError, "the size ", a,
                " + ", b, " does not fit in 64 bits");
  return sum;
}

int64_t multiply_dims(int64_t a, int64_t b) {
  if (!is_known(a) || !is_known(b)) return kUnknownDim;
  int64_t product;
  OARLOCK_CHECK(!__builtin_mul_overflow(a, b, &product) && is_known(product), OverflowError,
                "the size ", a, " * ", b, " does not fit in 64 bits");
  return product;
}

int64_t numel_of(const Shape& shape) {
  OARLOCK_CHECK(shape.size() <= kMaxRank, ValueError, "a tensor has at most ", kMaxRank,
                " dimensions, got ", shape.size());
  int64_t product = 1;
  bool empty = false;
  bool unknown = false;
  for (int64_t dim : shape) {
    if (dim > 0) [[likely]] {
      OARLOCK_CHECK(!__builtin_mul_overflow(product, dim, &product), OverflowError, "the shape ",
                    shape, " has too many elements");
    } else {
      OARLOCK_CHECK(dim == 0 || !is_known(dim), ValueError, "the shape ", shape,
                    " has a negative size");
      (dim == 0 ? empty : unknown) = true;
    }
  }
  return unknown ? kUnknownDim : empty ? 0 : product;
}

int64_t normalize_axis(int64_t axis, size_t rank) {
  OARLOCK_CHECK(is_known(axis), UnknownValueError, "an axis must be a constant");
  const auto count = static_cast<int64_t>(std::max<size_t>(rank, 1));
  OARLOCK_CHECK(axis >= -count && axis < count, IndexError, "axis ", axis,
                " is out of range for a tensor of ", rank, " dimensions; expected ", -count, " to ",
                count - 1);
  return axis < 0 ? axis + count : axis;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  int64_t* merged = result.end() - shorter.size();
  for (int64_t dim : shorter) {
    if (*merged == 1 || (!is_known(*merged) && dim != 1)) {
      *merged = dim;
    } else {
      OARLOCK_CHECK(dim == 1 || dims_agree(dim, *merged), ValueError, "the shapes ", a, " and ", b,
                    " do not broadcast");
    }
    ++merged;
  }
  return result;
}

Shape contiguous_strides(const Shape& shape) {
  Shape strides = shape;
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

std::string to_string(const Shape& shape) {
  std::string text = "[";
  for (int64_t dim : shape) {
    if (text.size() > 1) text += ", ";
    text += is_known(dim) ? std::to_string(dim) : "?";
  }
  return text + "]";
}

}  // namespace oarlock
