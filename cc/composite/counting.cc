// Which values occur, and how often.
#include "cc/composite/rows.h"
#include "cc/kernels/cpu/common/listing.h"
#include "cc/kernels/cpu/common/ranking.h"

namespace oarlock::composite {
namespace {

// The order that sorts the rows of a matrix as a dictionary would. Equal rows keep theirs.
Tensor lexical_order(const Tensor& rows) {
  Tensor order = positions(rows.size(0), rows);
  if (!is_known(rows.size(1)) || rows.size(0) == 0) return order;
  for (int64_t column = rows.size(1) - 1; column >= 0; --column) {
    order = index_select(order, argsort(index_select(subscript(rows, ":,#", {column}), order)));
  }
  return order;
}

cpu::Groups groups_of(const Tensor& rows, bool consecutive) {
  if (!consecutive && rows.size(1) == 1 && is_on_host(rows)) {
    if (const auto few = cpu::few_groups(rows)) return *few;
  }
  const Tensor places = positions(rows.size(0), rows);
  const Tensor order = consecutive ? places : lexical_order(rows);
  const Tensor sorted = index_select(rows, order);
  const Tensor differs = any(not_equal(sorted, roll(sorted, {1}, {0})), {1});
  const Tensor starts_group = logical_or(differs, equals(places, 0));
  const Tensor group = cumsum(starts_group) - number(1, places);
  return {masked_select(order, starts_group), index_put(places, {order}, group, {0})};
}

// A vector of `size` sums, to which each of `amounts` is added at its entry of `bins`.
Tensor tally(int64_t size, const Tensor& bins, const Tensor& amounts) {
  const Tensor empty = full({size}, 0, amounts.dtype(), amounts.device());
  return index_put(empty, {bins}, amounts, {0}, 0, true);
}

Tensor counted(int64_t size, const Tensor& bins) {
  return is_on_host(bins) ? cpu::occurrences(bins, size) : tally(size, bins, number(1, bins));
}

// Then every op gives a placeholder, even for a constant. It is false under a PartsGuard, which
// needs the real steps.
bool is_tracing() { return full({}, 0, DType::INT64, Device::cpu()).is_placeholder(); }

template <class T>
T read_number(const Tensor& x) {
  return *copy_to(cast(x, dtype_of<T>), Device::cpu()).template data<T>();
}

// In float64. A range of one value is widened by `spread` on each side.
Tensor bin_edges(const Tensor& x, int bins, const Scalar& lowest, const Scalar& highest,
                 double spread) {
  OARLOCK_CHECK(bins >= 1, ValueError, "bins must be at least 1, got ", bins);
  if (is_tracing()) return full({bins + int64_t{1}}, 0, DType::FLOAT64, x.device());
  auto low = lowest.to<double>();
  auto high = highest.to<double>();
  if (low == 0 && high == 0 && x.numel() > 0) {
    const Tensor values = with_dtype(x, DType::FLOAT64);
    low = read_number<double>(min(values));
    high = read_number<double>(max(values));
  }
  OARLOCK_CHECK(low <= high && std::isfinite(high - low), ValueError,
                "the range must be finite and ascending, got ", low, " to ", high);
  const double margin = low == high ? spread : 0;
  return linspace(low - margin, high + margin, bins + int64_t{1}, DType::FLOAT64, x.device());
}

// As cpu::even_bins, on any device.
Tensor bins_of(const Tensor& x, const Tensor& edges) {
  if (is_on_host(x)) return cpu::even_bins(x, edges);
  const Tensor values = flatten(with_dtype(x, DType::FLOAT64));
  const Tensor is_inside =
      greater_equal(values, part(edges, 0, 0, 1)) & less_equal(values, part(edges, 0, -1));
  const Tensor places = searchsorted(part(edges, 0, 1, -1), values, false, /*right=*/true);
  return where(is_inside, places, number(edges.numel() - 1, places));
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor, Tensor> unique(const Tensor& x, const IntArray& axis,
                                                  DType dtype, bool consecutive) {
  check_index_dtype("dtype", dtype);
  const Tensor source = axis.empty() ? flatten(x) : x;
  const int along = axis_of(source, axis_or(axis, 0));
  const Tensor rows = flatten(unsqueeze(oarlock::moveaxis(source, {along}, {0}), {-1}), 1, -1);
  const auto [first, group] = groups_of(rows, consecutive);
  return {index_select(source, first, along), with_dtype(first, dtype), with_dtype(group, dtype),
          with_dtype(counted(first.size(0), group), dtype)};
}

Tensor bincount(const Tensor& x, const std::optional<Tensor>& weights, const Scalar& minlength) {
  check_rank_is("x", x.meta(), 1);
  OARLOCK_CHECK(is_integer(x.dtype()), TypeError, "x must hold integers, got ", x.dtype());
  const Tensor bins = with_dtype(x, DType::INT64);
  int64_t size = size_attribute("minlength", minlength);
  if (is_tracing()) {
    size = kUnknownDim;
  } else if (bins.numel() > 0) {
    const auto lowest = read_number<int64_t>(min(bins));
    OARLOCK_CHECK(lowest >= 0, ValueError, "x must not be negative, got ", lowest);
    size = std::max(size, add_dims(read_number<int64_t>(max(bins)), 1));
  }
  if (!weights) return counted(size, bins);
  check_shape_is("weights", weights->meta(), x.shape());
  const DType dtype = is_floating(weights->dtype()) ? weights->dtype() : DType::FLOAT64;
  return with_dtype(tally(size, bins, widened(*weights, dtype)), dtype);
}

Tensor isin(const Tensor& x, const Tensor& test_x, bool /*assume_unique*/, bool invert) {
  const DType dtype = comparison_type(x.meta(), test_x.meta());
  const Tensor sorted = sort(flatten(with_dtype(test_x, dtype)));
  const Tensor values = with_dtype(x, dtype);
  const Tensor found =
      less_than(searchsorted(sorted, values), searchsorted(sorted, values, false, true)) &
      logical_not(isnan(values));
  return invert ? logical_not(found) : found;
}

Tensor bucketize(const Tensor& x, const Tensor& sorted_sequence, bool out_int32, bool right) {
  check_rank_is("sorted_sequence", sorted_sequence.meta(), 1);
  return searchsorted(sorted_sequence, x, out_int32, right);
}

Tensor histogram_bin_edges(const Tensor& input, int bins, const Scalar& min, const Scalar& max) {
  return with_dtype(bin_edges(input, bins, min, max, 0.5), DType::FLOAT32);
}

Tensor histogram(const Tensor& input, int bins, const Scalar& min, const Scalar& max,
                 const std::optional<Tensor>& weight, bool density) {
  const Tensor edges = bin_edges(input, bins, min, max, 1);
  if (weight) check_shape_is("weight", weight->meta(), input.shape());
  const Tensor places = bins_of(input, edges);
  const int64_t with_outside = edges.numel();
  const Tensor all = weight
                         ? tally(with_outside, places, flatten(with_dtype(*weight, DType::FLOAT64)))
                         : counted(with_outside, places);
  const Tensor counts = assign(part(all, 0, 0, bins));
  if (!density) return weight ? cast(counts, DType::FLOAT32) : counts;
  const Tensor sums = with_dtype(counts, DType::FLOAT64);
  return cast(sums / (sum(sums) * oarlock::diff(edges, 1, 0, {}, {})), DType::FLOAT32);
}

}  // namespace oarlock::composite
