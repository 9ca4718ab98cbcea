// Axes in another order, and parts of them.
#include <algorithm>
#include <numeric>

#include "cc/composite/common.h"

namespace oarlock::composite {
namespace {

// Unlike distinct_axes, it gives a 0-d tensor no axis.
Shape axes_of(const Tensor& x, const IntArray& axes) {
  OARLOCK_CHECK(x.rank() > 0 || axes.empty(), IndexError, "axis ", axes[0],
                " is out of range for the shape []");
  return distinct_axes(axes, x.rank());
}

IntArray every_axis(const Tensor& x) {
  IntArray axes(x.rank(), 0);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

int64_t bound(const Scalar& value) {
  OARLOCK_CHECK(!value.is_floating(), TypeError, "a bound must be an integer, got ", value);
  // The lowest integer, which is a usual way to say "to the end", would pass for an unknown one.
  return value.known() ? std::max(value.to<int64_t>(), -INT64_MAX) : kUnknownDim;
}

// x[..., start:end:step, ...], by Python's rules.
Tensor sliced(const Tensor& x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  std::string key;
  for (int64_t before = 0; before < axis; ++before) key += ":,";
  key += "#:#:#";
  if (step >= 0 || !is_known(step)) return subscript(x, key, {start, end, step});
  const auto mirrored = [](int64_t place) {
    return is_known(place) ? -1 - std::min(place, INT64_MAX - 1) : place;
  };
  return subscript(flip(x, {axis}), key, {mirrored(start), mirrored(end), -step});
}

}  // namespace

Tensor t(const Tensor& input) {
  OARLOCK_CHECK(input.rank() <= 2, ValueError, "expected at most 2 axes, got the shape ",
                input.shape(), "; use transpose");
  return transpose(input, input.rank() == 2 ? IntArray{1, 0} : every_axis(input));
}

Tensor swapaxes(const Tensor& x, int axis1, int axis2) {
  IntArray perm = every_axis(x);
  const int64_t first = axes_of(x, {axis1})[0];
  const int64_t second = axes_of(x, {axis2})[0];
  std::swap(perm[first], perm[second]);
  return transpose(x, perm);
}

Tensor moveaxis(const Tensor& x, const IntArray& source, const IntArray& destination) {
  const Shape from = axes_of(x, source);
  const Shape to = axes_of(x, destination);
  OARLOCK_CHECK(from.size() == to.size(), ValueError, "source ", source, " and destination ",
                destination, " differ in length");
  constexpr int64_t kOpen = -1;
  IntArray perm(x.rank(), kOpen);
  for (size_t i = 0; i < from.size(); ++i) perm[to[i]] = from[i];
  for (int64_t axis : every_axis(x)) {
    if (std::ranges::count(from, axis) == 0) *std::ranges::find(perm, kOpen) = axis;
  }
  return transpose(x, perm);
}

std::vector<Tensor> unstack(const Tensor& x, int axis, const IntArray& num) {
  std::vector<Tensor> parts = unbind(x, axis);
  OARLOCK_CHECK(num.empty() || shapes_agree(num, {std::ssize(parts)}), ValueError, "num is ",
                num[0], ", but axis ", axis, " has the size ", parts.size());
  return parts;
}

Tensor strided_slice(const Tensor& x, const IntArray& axes, const std::vector<Scalar>& starts,
                     const std::vector<Scalar>& ends, const std::vector<Scalar>& strides) {
  for (const auto* bounds : {&starts, &ends, &strides}) {
    OARLOCK_CHECK(bounds->size() == axes.size(), ValueError,
                  "expected one of each bound for the axes ", axes, ", got ", bounds->size());
  }
  const Shape along = axes_of(x, axes);
  Tensor part = along.empty() ? subscript(x, "") : x;
  for (size_t i = 0; i < along.size(); ++i) {
    part = sliced(part, along[i], bound(starts[i]), bound(ends[i]), bound(strides[i]));
  }
  return part;
}

Tensor slice(const Tensor& input, const IntArray& axes, const std::vector<Scalar>& starts,
             const std::vector<Scalar>& ends) {
  return composite::strided_slice(input, axes, starts, ends, std::vector<Scalar>(axes.size(), 1));
}

}  // namespace oarlock::composite
