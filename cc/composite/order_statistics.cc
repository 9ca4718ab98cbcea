// Statistics that come from sorting, which puts NaN last, and reductions that leave NaN out.
#include "cc/composite/host_sums.h"
#include "cc/composite/rows.h"
#include "cc/kernels/cpu/common/ranking.h"

namespace oarlock::composite {
namespace {

// The rows that a reduction reads, and the shape of its result.
struct Reduction {
  Reduction(const Tensor& x, const IntArray& axis, bool keepdim)
      : rows(rows_of(x, reduced_axes(axis, x.rank()))),
        shape(reduced_shape(x.shape(), reduced_axes(axis, x.rank()), keepdim)) {
    OARLOCK_CHECK(rows.size(-1) != 0, ValueError, "there are no elements to choose from along the ",
                  "reduced axes of the shape ", x.shape());
  }

  // The element of each row at `indices`, and those, in the result's shape.
  std::tuple<Tensor, Tensor> chosen(const Tensor& indices) const {
    return {reshape(take_along_axis(rows, indices, -1), shape), reshape(indices, shape)};
  }

  // Where in each row the elements are that sorting would put at `ranks`.
  Tensor places_of(const Tensor& ranks) const {
    if (is_on_host(rows)) return cpu::places_of_ranks(rows, ranks);
    return take_along_axis(argsort(rows), ranks, -1);
  }

  Tensor rows;
  Shape shape;
};

Tensor count_numbers(const Tensor& x, const IntArray& axis, bool keepdim) {
  return sum(logical_not(isnan(x)), axis, DType::INT64, keepdim);
}

Tensor halved(const Tensor& count) { return floor_divide(count, number(2, count)); }

Tensor quantiles(const Tensor& x, const std::vector<Scalar>& q, const IntArray& axis, bool keepdim,
                 const std::string& interpolation, bool skip_nan) {
  OARLOCK_CHECK(!q.empty(), ValueError, "q must not be empty");
  const DType dtype = floating_type(x.dtype());
  const Reduction reduction(widened(x, dtype), axis, keepdim);
  const Tensor sorted = sort(reduction.rows);
  const Tensor last = clip(cast(count_numbers(sorted, {-1}, true), DType::FLOAT64) + -1.0, 0.0);
  const auto at = [&](const Tensor& place) {
    return take_along_axis(sorted, cast(place, DType::INT64), -1);
  };
  const auto interpolated = [&](Tensor place) {
    if (interpolation == "lower") return at(floor(place));
    if (interpolation == "higher") return at(ceil(place));
    if (interpolation == "nearest") return at(round(place));
    const bool is_linear = interpolation == "linear";
    OARLOCK_CHECK(is_linear || interpolation == "midpoint", ValueError,
                  "interpolation must be linear, lower, higher, nearest or midpoint, got '",
                  interpolation, "'");
    const Tensor low = at(floor(place));
    const Tensor high = at(ceil(place));
    const Tensor weight = is_linear ? with_dtype_of(low, place - floor(place)) : number(0.5, low);
    return where(logical_or(isinf(low), isinf(high)), low + high, oarlock::lerp(low, high, weight));
  };
  std::vector<Tensor> results;
  for (const Scalar& each : q) {
    const double share = value_or(each, 0);
    OARLOCK_CHECK(share >= 0 && share <= 1, ValueError, "q must be in [0, 1], got ", each);
    Tensor value = interpolated(last * share);
    if (!skip_nan) value = replaced(value, isnan(part(sorted, -1, -1)), NAN);
    results.push_back(reshape(value, reduction.shape));
  }
  return with_dtype(q.size() == 1 ? results[0] : stack(results), dtype);
}

}  // namespace

Tensor nansum(const Tensor& x, const IntArray& axis, DType dtype, bool keepdim) {
  if (!is_floating(x.dtype())) return sum(x, axis, dtype, keepdim);
  if (is_on_host(x) && dtype_or(dtype, x.dtype()) == x.dtype()) {
    return summed_on_host<cpu::Reduction::kSumOfNumbers>(x, axis, keepdim);
  }
  return sum(replace_nonfinite(x, 0, INFINITY, -INFINITY), axis, dtype, keepdim);
}

Tensor nanmean(const Tensor& x, const IntArray& axis, bool keepdim) {
  const DType dtype = floating_type(x.dtype());
  const Tensor total = oarlock::nansum(widened(x, dtype), axis, DType::UNDEFINED, keepdim);
  return with_dtype(total / with_dtype_of(total, count_numbers(x, axis, keepdim)), dtype);
}

Tensor quantile(const Tensor& x, const std::vector<Scalar>& q, const IntArray& axis, bool keepdim,
                const std::string& interpolation) {
  return quantiles(x, q, axis, keepdim, interpolation, /*skip_nan=*/false);
}

Tensor nanquantile(const Tensor& x, const std::vector<Scalar>& q, const IntArray& axis,
                   bool keepdim, const std::string& interpolation) {
  return quantiles(x, q, axis, keepdim, interpolation, /*skip_nan=*/true);
}

std::tuple<Tensor, Tensor> median(const Tensor& x, const IntArray& axis, bool keepdim,
                                  const std::string& mode, bool skip_nan) {
  OARLOCK_CHECK(mode == "avg" || mode == "min", ValueError, "mode must be 'avg' or 'min', got '",
                mode, "'");
  const Reduction reduction(x, axis, keepdim);
  const Tensor count = count_numbers(reduction.rows, {-1}, true);
  Tensor ranks = halved(clip(count - number(1, count), 0));
  if (mode == "avg") ranks = concat({ranks, halved(count)}, -1);
  // The first NaN comes right after the numbers.
  if (!skip_nan) ranks = where(any(isnan(reduction.rows), {-1}, true), count, ranks);
  const Tensor places = reduction.places_of(ranks);
  const auto [low, indices] = reduction.chosen(assign(part(places, -1, 0, 1)));
  if (mode == "min") return {low, indices};
  const Tensor high = std::get<0>(reduction.chosen(part(places, -1, 1)));
  const DType dtype = floating_type(x.dtype());
  return {with_dtype(widened(low, dtype) * 0.5 + widened(high, dtype) * 0.5, dtype), indices};
}

std::tuple<Tensor, Tensor> kthvalue(const Tensor& x, int k, const IntArray& axis, bool keepdim) {
  const Reduction reduction(x, {axis_or(axis, -1)}, keepdim);
  const int64_t size = reduction.rows.size(-1);
  OARLOCK_CHECK(k >= 1 && (!is_known(size) || k <= size), ValueError,
                "k must be from 1 to the size of the axis, got ", k, " for the shape ", x.shape());
  Shape one_each = reduction.rows.shape();
  one_each.back() = 1;
  return reduction.chosen(reduction.places_of(full(one_each, k - 1, DType::INT64, x.device())));
}

Tensor msort(const Tensor& input) { return sort(input, 0); }

std::tuple<Tensor, Tensor> most_frequent(const Tensor& x, int axis, bool keepdim) {
  const Reduction reduction(x, {axis}, keepdim);
  const Tensor order = argsort(reduction.rows);
  const Tensor sorted = take_along_axis(reduction.rows, order, -1);
  // The count of equal elements so far peaks at the end of the longest run.
  const Tensor seen = positions(sorted.size(-1), x) - searchsorted(sorted, sorted);
  return reduction.chosen(take_along_axis(order, argmax(seen, {-1}, true), -1));
}

}  // namespace oarlock::composite
