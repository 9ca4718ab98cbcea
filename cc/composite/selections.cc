// Reads of chosen elements, and copies in which chosen elements are replaced.
#include <algorithm>

#include "cc/composite/rows.h"

namespace oarlock::composite {
namespace {

// A copy of `x`, in which the view that `choose` takes holds `value`.
template <class Choose>
Tensor overwritten(const Tensor& x, const Tensor& value, Choose choose) {
  const Tensor result = assign(x);
  Tensor chosen = choose(result);
  copy_(chosen, value);
  return result;
}

}  // namespace

Tensor take(const Tensor& x, const Tensor& index, const std::string& mode) {
  check_index_dtype("index", index.dtype());
  const Tensor elements = flatten(x);
  Tensor places = with_dtype(index, DType::INT64);
  if (mode == "wrap") {
    places = remainder(places, number(size_scalar(x.numel()), places));
  } else if (mode == "clip") {
    places = clip(places, 0, size_scalar(add_dims(x.numel(), -1)));
  } else {
    OARLOCK_CHECK(mode == "raise", ValueError, "mode must be raise, wrap or clip, got '", mode,
                  "'");
  }
  return oarlock::index(elements, {places}, {0});
}

Tensor index_sample(const Tensor& x, const Tensor& index) {
  check_rank_is("x", x.meta(), 2);
  check_rank_is("index", index.meta(), 2);
  OARLOCK_CHECK(dims_agree(x.size(0), index.size(0)), ValueError,
                "expected a row of indices for each row, got shapes ", x.shape(), " and ",
                index.shape());
  return take_along_axis(x, index, 1);
}

Tensor index_fill(const Tensor& x, const Tensor& index, int axis, const Tensor& value) {
  const int along = axis_of(x, axis);
  check_index_dtype("index", index.dtype());
  check_rank_is("index", index.meta(), 1);
  check_rank_is("value", value.meta(), 0);
  return index_put(x, {index}, with_dtype_of(x, value), {along}, along);
}

Tensor masked_scatter(const Tensor& x, const Tensor& mask, const Tensor& value) {
  check_dtype_is("mask", mask.dtype(), DType::BOOL);
  check_dtype_is("value", value.dtype(), x.dtype());
  check_broadcasts_to("mask", mask.shape(), x.shape());
  const Tensor places = flatten(nonzero(flatten(expand(mask, x.shape()))));
  const int64_t count = places.size(0);
  OARLOCK_CHECK(!is_known(count) || !is_known(value.numel()) || count <= value.numel(), ValueError,
                "the mask chooses ", count, " elements, but value has ", value.numel());
  const Tensor written = index_put(flatten(x), {places}, part(flatten(value), 0, 0, count), {0});
  return reshape(written, x.shape());
}

Tensor select_scatter(const Tensor& x, const Tensor& values, int axis, int64_t index) {
  return overwritten(x, values, [&](const Tensor& whole) {
    const Tensor slice = subscript(oarlock::moveaxis(whole, {axis}, {0}), "#", {index});
    check_shape_is("values", values.meta(), slice.shape());
    return slice;
  });
}

Tensor slice_scatter(const Tensor& x, const Tensor& value, const IntArray& axes,
                     const std::vector<Scalar>& starts, const std::vector<Scalar>& ends,
                     const std::vector<Scalar>& strides) {
  const auto is_forward = [](const Scalar& step) { return value_or(step, 0) > 0; };
  if (std::ranges::all_of(strides, is_forward)) {
    return overwritten(x, value, [&](const Tensor& whole) {
      return oarlock::strided_slice(whole, axes, starts, ends, strides);
    });
  }
  // A backward slice is no view, so the places are sliced in place of the elements.
  const Tensor places = reshape(positions(x.numel(), x), x.shape());
  const Tensor chosen = oarlock::strided_slice(places, axes, starts, ends, strides);
  return reshape(index_put(flatten(x), {chosen}, value, {0}), x.shape());
}

Tensor diagonal_scatter(const Tensor& x, const Tensor& y, int64_t offset, int axis1, int axis2) {
  return overwritten(x, y, [&](const Tensor& whole) {
    const Tensor line = diagonal(whole, offset, axis1, axis2);
    check_shape_is("y", y.meta(), line.shape());
    return line;
  });
}

}  // namespace oarlock::composite
