// Differences and running results along an axis.
#include "cc/composite/rows.h"
#include "cc/kernels/cpu/common/running_extreme.h"

namespace oarlock::composite {
namespace {

Tensor step_differences(const Tensor& x, int axis) {
  const Tensor later = part(x, axis, 1);
  const Tensor earlier = part(x, axis, 0, -1);
  return x.dtype() == DType::BOOL ? logical_xor(later, earlier) : later - earlier;
}

// The running result of an associative `combine(earlier, later)`. It joins neighbours in pairs and
// scans those, so the work is linear in the length.
template <class Combine>
Tensor scanned(const Tensor& x, int axis, Combine combine) {
  const int64_t size = x.size(axis);
  if (!is_known(x.shape()) || size < 2 || x.numel() == 0) return x;
  const auto every_other = [&](int64_t start, int64_t end) {
    return oarlock::strided_slice(x, {axis}, {start}, {end}, {2});
  };
  const Tensor odd =
      scanned(combine(every_other(0, size - 1), every_other(1, size)), axis, combine);
  const Tensor even = combine(part(odd, axis, 0, (size - 1) / 2), every_other(2, size));
  const Tensor places = positions(size, x);
  const Tensor two = number(2, places);
  const Tensor sources =
      floor_divide(places, two) + remainder(places, two) * number((size + 1) / 2, places);
  return index_select(concat({part(x, axis, 0, 1), even, odd}, axis), sources, axis);
}

Tensor places_of_running(cpu::Extreme extreme, const Tensor& x, int axis) {
  const Tensor rows = oarlock::swapaxes(x, axis, -1);
  const auto last = static_cast<int>(rows.rank() - 1);
  // Both pass NaN on.
  const Tensor extremes =
      scanned(rows, last, extreme == cpu::Extreme::kLargest ? maximum : minimum);
  const Tensor is_record = logical_or(equal(rows, extremes), isnan(rows));
  const Tensor records = only_where(is_record, positions(rows.size(last), x));
  return oarlock::swapaxes(scanned(records, last, &maximum), axis, -1);
}

std::tuple<Tensor, Tensor> running_extreme(const Tensor& x, const IntArray& axis, DType dtype,
                                           cpu::Extreme extreme) {
  check_index_dtype("dtype", dtype);
  const Tensor source = axis.empty() || x.rank() == 0 ? flatten(x) : x;
  const int along = axis_of(source, axis_or(axis, 0));
  const auto [values, indices] =
      is_on_host(source)
          ? cpu::running_extremes(extreme, source, along)
          : cpu::RunningExtremes{.places = places_of_running(extreme, source, along)};
  const Tensor extremes = is_constant_on_host(source) ? with_dtype_of(source, values)
                                                      : take_along_axis(source, indices, along);
  const Shape& shape = axis.empty() ? source.shape() : x.shape();
  return {with_shape(extremes, shape), with_shape(with_dtype(indices, dtype), shape)};
}

Tensor trapezoid_areas(const Tensor& y, const std::optional<Tensor>& x,
                       const std::vector<Scalar>& dx, int axis) {
  OARLOCK_CHECK(!x || dx.empty(), ValueError, "give x or dx, not both");
  const int along = axis_of(y, axis);
  const Tensor heights = widened(y, floating_type(y.dtype()));
  const Tensor means = (part(heights, along, 1) + part(heights, along, 0, -1)) * 0.5;
  if (!x) return scale(means, given_or("dx", dx, 1));
  Tensor points = with_dtype_of(heights, *x);
  if (points.rank() == 1) {
    Shape shape(y.rank(), 1);
    shape[along] = points.size(0);
    points = reshape(points, shape);
  }
  OARLOCK_CHECK(points.rank() == y.rank() && dims_agree(points.size(along), y.size(along)),
                ValueError, "x of shape ", x->shape(), " does not fit y of shape ", y.shape());
  return means * step_differences(points, along);
}

}  // namespace

Tensor diff(const Tensor& x, int n, int axis, const std::optional<Tensor>& prepend,
            const std::optional<Tensor>& append) {
  OARLOCK_CHECK(n >= 1, ValueError, "n must be at least 1, got ", n);
  const int along = axis_of(x, axis);
  Tensor result = prepend ? concat({*prepend, x}, along) : x;
  if (append) result = concat({result, *append}, along);
  // While the size is unknown, one step gives the shape as well as `n` do.
  if (!is_known(result.size(along))) return step_differences(result, along);
  if (result.numel() == 0 || n >= result.size(along)) return part(result, along, n);
  for (int step = 0; step < n; ++step) result = step_differences(result, along);
  return result;
}

std::tuple<Tensor, Tensor> cummax(const Tensor& x, const IntArray& axis, DType dtype) {
  return running_extreme(x, axis, dtype, cpu::Extreme::kLargest);
}

std::tuple<Tensor, Tensor> cummin(const Tensor& x, const IntArray& axis, DType dtype) {
  return running_extreme(x, axis, dtype, cpu::Extreme::kSmallest);
}

Tensor logcumsumexp(const Tensor& x, const IntArray& axis, DType dtype) {
  const DType result = floating_type(dtype_or(dtype, x.dtype()));
  const Tensor source = widened(axis.empty() || x.rank() == 0 ? flatten(x) : x, result);
  const Tensor sums = scanned(source, axis_of(source, axis_or(axis, 0)), &oarlock::logaddexp);
  return with_dtype(axis.empty() ? sums : with_shape(sums, x.shape()), result);
}

Tensor trapezoid(const Tensor& y, const std::optional<Tensor>& x, const std::vector<Scalar>& dx,
                 int axis) {
  const DType dtype = floating_type(y.dtype());
  if (x) return with_dtype(sum(trapezoid_areas(y, x, dx, axis), {axis}), dtype);
  const int along = axis_of(y, axis);
  const Tensor heights = widened(y, dtype);
  // With fewer than two points, each part is empty.
  const Tensor first = part(part(heights, along, 0, -1), along, 0, 1);
  const Tensor last = part(part(heights, along, 1), along, -1);
  const Tensor total = sum(part(heights, along, 1, -1), {along}) + sum(first + last, {along}) * 0.5;
  return with_dtype(scale(total, given_or("dx", dx, 1)), dtype);
}

Tensor cumulative_trapezoid(const Tensor& y, const std::optional<Tensor>& x,
                            const std::vector<Scalar>& dx, int axis) {
  return with_dtype(cumsum(trapezoid_areas(y, x, dx, axis), {axis}), floating_type(y.dtype()));
}

}  // namespace oarlock::composite
