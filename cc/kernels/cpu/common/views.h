// Views and small loops that the kernels of structural ops share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/core/tensor.h"

namespace oarlock::cpu {

// Elements that are worth handing to another thread when each is only moved.
inline constexpr int64_t kMoveGrain = 1 << 16;

// Axes are normalised and arguments are in range: the shape rules have seen to that.
Tensor narrow(const Tensor& x, size_t axis, int64_t start, int64_t length);
Tensor slice_at(const Tensor& x, size_t axis, int64_t index);
Tensor permuted(const Tensor& x, const IntArray& perm);
Tensor diagonal_view(const Tensor& x, int64_t offset, int axis1, int axis2);
Tensor subscript_view(const Tensor& x, const std::string& key, const IntArray& numbers);
// The part of a padded tensor that is not padding.
Tensor without_padding(const Tensor& padded, const IntArray& paddings);
// A view where the strides allow, and a copy otherwise.
Tensor reshaped(const Tensor& x, const Shape& shape);

// A contiguous tensor seen as [outer, size, inner], where `size` is that of one axis.
struct Lanes {
  Lanes(const Shape& shape, int64_t axis);
  // With no axis, the whole tensor is one lane.
  Lanes(const Shape& shape, const IntArray& optional_axis);

  int64_t count() const { return outer * inner; }
  // The offset of a lane's first element. The others follow `inner` apart.
  int64_t start(int64_t lane) const { return lane / inner * size * inner + lane % inner; }

  int64_t outer = 1, size = 1, inner = 1;
};

// Calls `body.operator()<Word>()` with an unsigned type as wide as the elements of `dtype`, for
// loops that move elements without reading them.
template <class Body>
void visit_word(DType dtype, Body&& body) {
  switch (size_of(dtype)) {
    case 1:
      return body.template operator()<uint8_t>();
    case 2:
      return body.template operator()<uint16_t>();
    case 4:
      return body.template operator()<uint32_t>();
    case 8:
      return body.template operator()<uint64_t>();
  }
  static_assert(kMaxElementSize == 8, "a wider dtype needs a word of its own");
}

// Calls `body.operator()<T>()` with the type of a floating dtype's elements, for loops that are too
// serial to gain from a Window.
template <class Body>
void visit_floating(DType dtype, Body&& body) {
  visit_dtype<float, double, float16, bfloat16>(dtype, body);
}

template <class Word>
Word* words(const Tensor& tensor) {
  return reinterpret_cast<Word*>(tensor.bytes());
}

}  // namespace oarlock::cpu
