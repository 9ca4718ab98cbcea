// Views that lay a tensor's memory out anew. These run for every device.
#include <algorithm>
#include <numeric>

#include "cc/core/copy.h"

namespace oarlock::cpu {
namespace {

// False if each axis steps past all that the axes with smaller strides reach.
bool may_reach_an_element_twice(const Tensor& view) {
  Shape axes(view.rank(), 0);
  std::iota(axes.begin(), axes.end(), 0);
  std::sort(axes.begin(), axes.end(),
            [&](int64_t a, int64_t b) { return view.strides()[a] < view.strides()[b]; });
  int64_t reach = 0;
  for (const int64_t axis : axes) {
    if (view.shape()[axis] <= 1) continue;
    if (view.strides()[axis] <= reach) return true;
    reach += (view.shape()[axis] - 1) * view.strides()[axis];
  }
  return false;
}

// Whether each row is adjacent bytes, and starts where an element of `size` bytes may.
bool has_whole_rows(const Tensor& x, int64_t size) {
  const auto own = static_cast<int64_t>(x.element_size());
  if (own == size) return true;
  const size_t last = x.rank() - 1;
  for (size_t axis = 0; axis < last; ++axis) {
    if (x.shape()[axis] > 1 && x.strides()[axis] * own % size != 0) return false;
  }
  return (x.shape()[last] == 1 || x.strides()[last] == 1) && x.offset() * own % size == 0 &&
         reinterpret_cast<uintptr_t>(x.address()) % size == 0;
}

}  // namespace

void rebind(const Tensor& value, Tensor* out) { *out = value.alias(); }

// A copy stands in for a view with shared elements, since autograd could not follow writes to it.
void as_strided(const Tensor& x, const IntArray& shape, const IntArray& stride, int64_t offset,
                Tensor* out) {
  OARLOCK_CHECK(x.is_contiguous() && x.offset() == 0, ValueError,
                "x must be contiguous and start where its memory does; pass x.clone()");
  const Tensor view = x.as_strided(shape, stride, offset / static_cast<int64_t>(x.element_size()));
  *out = view.numel() > 0 && may_reach_an_element_twice(view) ? copy_of(view) : view;
}

void reinterpret(const Tensor& x, Tensor* out) {
  const auto from = static_cast<int64_t>(x.element_size());
  const auto to = static_cast<int64_t>(out->element_size());
  const Tensor source = has_whole_rows(x, to) ? x : copy_of(x);
  Shape strides = source.strides();
  for (size_t axis = 0; from != to && axis < strides.size(); ++axis) {
    strides[axis] = axis + 1 < strides.size() ? strides[axis] * from / to : 1;
  }
  *out = Tensor::from_storage(source.storage(), out->dtype(), out->shape(), strides,
                              source.offset() * from / to);
}

}  // namespace oarlock::cpu
