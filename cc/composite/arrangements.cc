// Choices and combinations of elements.
#include <cmath>

#include "cc/composite/contents.h"
#include "cc/composite/rows.h"
#include "cc/core/unknown_value_error.h"
#include "cc/kernels/cpu/common/distances.h"

namespace oarlock::composite {
namespace {

void check_indices_are_below(const char* name, const Tensor& indices, int64_t end) {
  const Tensor wide = with_dtype(indices, DType::INT64);
  const Tensor is_outside = logical_or(wide < 0.0, greater_equal(wide, number(end, wide)));
  OARLOCK_CHECK(!is_true_anywhere(is_outside), IndexError, name, " must be from 0 to ", end - 1,
                ", got ", integer_in(part(masked_select(wide, is_outside), 0, 0, 1), 0));
}

Tensor column_of(const Tensor& matrix, int64_t column) {
  return subscript(matrix, ":,#", {column});
}

// A row for each point.
Tensor points_of(const Tensor& x) {
  check_rank_at_least("x", x.meta(), 2);
  OARLOCK_CHECK(!is_known(x.size(-1)) || (x.size(-1) > 0 && x.size(-1) <= int64_t{kMaxRank}),
                ValueError, "points must have 1 to ", kMaxRank, " coordinates, got the shape ",
                x.shape());
  return flatten(x, 0, -2);
}

// One coordinate of each point, contiguous and in float64.
Tensor coordinate_of(const Tensor& points, int64_t axis) {
  return cast(column_of(points, axis), DType::FLOAT64);
}

Tensor real(const Scalar& value, const Tensor& like) {
  return full({}, value, DType::FLOAT64, like.device());
}

// A vector, laid along one axis of a grid.
Tensor along(const Tensor& vector, size_t axis, size_t rank) {
  Shape shape;
  for (size_t each = 0; each < rank; ++each) shape.push_back(each == axis ? vector.size(0) : 1);
  return reshape(vector, shape);
}

}  // namespace

Tensor cartesian_prod(const std::vector<Tensor>& x) {
  OARLOCK_CHECK(!x.empty(), ValueError, "expected at least one vector");
  Shape sizes;
  for (const Tensor& vector : x) {
    check_rank_is("x", vector.meta(), 1);
    sizes.push_back(vector.size(0));
  }
  if (x.size() == 1) return x[0];
  std::vector<Tensor> grids;
  for (const Tensor& vector : x)
    grids.push_back(expand(along(vector, grids.size(), x.size()), sizes));
  return flatten(stack(grids, -1), 0, -2);
}

Tensor combinations(const Tensor& x, int r, bool with_replacement) {
  check_rank_is("x", x.meta(), 1);
  OARLOCK_CHECK(r >= 0, ValueError, "r must not be negative, got ", r);
  return r == 0 ? part(x, 0, 0, 0) : index(x, {combination_indices(x, r, with_replacement)}, {0});
}

Tensor pdist(const Tensor& x, const Scalar& p) {
  check_rank_is("x", x.meta(), 2);
  OARLOCK_CHECK(value_or(p, 2) >= 0, ValueError, "p must not be negative, got ", p);
  const DType dtype = floating_type(x.dtype());
  const Tensor rows = widened(x, dtype);
  const double degree = value_or(p, 2);
  if (is_constant_on_host(rows) && rows.numel() > 0 && (degree == 1 || degree == 2)) {
    const Tensor sums = cpu::difference_sums_of_pairs(rows, /*squares=*/degree == 2);
    return with_dtype(degree == 2 ? sqrt(sums) : sums, dtype);
  }
  const Tensor pairs = combination_indices(positions(x.size(0), x), 2, /*with_replacement=*/false);
  const Tensor steps =
      index_select(rows, column_of(pairs, 0)) - index_select(rows, column_of(pairs, 1));
  return with_dtype(oarlock::norm(steps, p, {1}), dtype);
}

Tensor multiplex(const std::vector<Tensor>& inputs, const Tensor& index) {
  check_index_dtype("index", index.dtype());
  OARLOCK_CHECK(index.rank() == 1 || (index.rank() == 2 && dims_agree(index.size(1), 1)),
                ValueError, "index must be a vector or one column, got the shape ", index.shape());
  const Tensor choices = stack(inputs);
  check_rank_at_least("inputs", inputs[0].meta(), 1);
  OARLOCK_CHECK(!is_known(choices.size(1)) || index.size(0) <= choices.size(1), ValueError,
                "index has ", index.size(0), " rows, and the inputs only ", choices.size(1));
  check_indices_are_below("index", index, std::ssize(inputs));
  return oarlock::index(choices, {flatten(index), positions(index.size(0), index)}, {0, 1});
}

Tensor shard_index(const Tensor& input, int64_t index_num, int64_t nshards, int64_t shard_id,
                   int64_t ignore_value) {
  if (!is_known(Shape{index_num, nshards, shard_id, ignore_value})) return input;
  OARLOCK_CHECK(index_num > 0, ValueError, "index_num must be positive, got ", index_num);
  OARLOCK_CHECK(shard_id >= 0 && shard_id < nshards, ValueError,
                "shard_id must be at least 0 and below nshards, got ", shard_id, " and ", nshards);
  check_indices_are_below("input", input, index_num);
  const Tensor wide = with_dtype(input, DType::INT64);
  const Tensor run = number((index_num - 1) / nshards + 1, wide);
  return where(equal(floor_divide(wide, run), number(shard_id, wide)),
               with_dtype_of(input, remainder(wide, run)), full_like(input, ignore_value));
}

Tensor crop(const Tensor& x, const IntArray& shape, const IntArray& offsets) {
  OARLOCK_CHECK((shape.empty() || shape.size() == x.rank()) &&
                    (offsets.empty() || offsets.size() == x.rank()),
                ValueError, "shape and offsets need an entry for each axis of ", x.shape(),
                ", got ", shape, " and ", offsets);
  Tensor block = x;
  for (int axis = 0; axis < static_cast<int>(x.rank()); ++axis) {
    const int64_t start = offsets.empty() ? 0 : offsets[axis];
    const int64_t size = shape.empty() ? x.size(axis) : shape[axis];
    OARLOCK_CHECK(start >= 0 || !is_known(start), ValueError, "offsets must not be negative, got ",
                  offsets);
    const int64_t rest = add_dims(x.size(axis), multiply_dims(start, -1));
    block = oarlock::narrow(block, axis, start, size == -1 ? rest : size);
  }
  return block;
}

Tensor reduce_as(const Tensor& x, const Tensor& target) {
  check_broadcasts_to("target", target.shape(), x.shape());
  // An empty list would mean every axis, so there is always a new one to sum over.
  const Tensor padded = unsqueeze(x, {0});
  const size_t leading = padded.rank() - target.rank();
  IntArray axes;
  for (size_t axis = 0; axis < padded.rank(); ++axis) {
    if (axis < leading || target.size(axis - leading) == 1) axes.push_back(axis);
  }
  const Tensor sums = sum(padded, axes);
  if (sums.is_placeholder()) return full(target.shape(), 0, sums.dtype(), x.device());
  return reshape(sums, target.shape());
}

Tensor fill_diagonal_tensor(const Tensor& x, const Tensor& y, int64_t offset, int dim1, int dim2) {
  return oarlock::diagonal_scatter(x, y, offset, dim1, dim2);
}

std::vector<Tensor> even_bin_edges(const Tensor& x, const IntArray& bins,
                                   const std::vector<Scalar>& ranges) {
  const Tensor points = points_of(x);
  const int64_t count = merge_dims(points.size(1), bins.size() > 1 ? bins.size() : kUnknownDim);
  OARLOCK_CHECK(is_known(count), UnknownValueError,
                "the number of coordinates is known only at run time; give bins for each");
  OARLOCK_CHECK(bins.size() == 1 || std::ssize(bins) == count, ValueError, "points with ", count,
                " coordinates need as many counts of bins, got ", bins);
  OARLOCK_CHECK(ranges.empty() || std::ssize(ranges) == 2 * count, ValueError, "points with ",
                count, " coordinates need ", 2 * count, " numbers as ranges, got ", ranges.size());
  std::vector<Tensor> edges;
  for (int64_t axis = 0; axis < count; ++axis) {
    const int64_t cells = bins[bins.size() == 1 ? 0 : axis];
    OARLOCK_CHECK(cells > 0 || !is_known(cells), ValueError, "bins must be positive, got ", bins);
    Tensor low = real(0, x), high = real(1, x);
    if (!ranges.empty()) {
      low = real(ranges[2 * axis], x);
      high = real(ranges[2 * axis + 1], x);
    } else if (points.size(0) != 0) {
      const Tensor values = coordinate_of(points, axis);
      low = min(values);
      high = max(values);
    }
    OARLOCK_CHECK(!is_true_anywhere(logical_not(isfinite(high - low) & less_equal(low, high))),
                  ValueError, "the range of coordinate ", axis, " must be finite and ascending");
    const Tensor margin = only_where(equal(low, high), real(0.5, x));
    const Tensor shares =
        linspace(0, 1, size_scalar(add_dims(cells, 1)), DType::FLOAT64, x.device());
    edges.push_back(with_dtype_of(x, lerp(low - margin, high + margin, shares)));
  }
  return edges;
}

Tensor histogramdd(const Tensor& x, const std::vector<Tensor>& edges, bool density,
                   const std::optional<Tensor>& weights) {
  const Tensor points = points_of(x);
  OARLOCK_CHECK(dims_agree(points.size(1), std::ssize(edges)), ValueError, "points of the shape ",
                x.shape(), " need edges for each coordinate, got ", edges.size());
  Tensor amounts = real(1, x), volumes = real(1, x);
  if (weights) {
    Shape one_each = x.shape();
    one_each.pop_back();
    check_shape_is("weights", weights->meta(), one_each);
    amounts = flatten(with_dtype(*weights, DType::FLOAT64));
  }
  Shape grid;
  IntArray axes;
  std::vector<Tensor> cells;
  for (size_t axis = 0; axis < edges.size(); ++axis) {
    check_rank_is("edges", edges[axis].meta(), 1);
    const Tensor line = with_dtype(edges[axis], DType::FLOAT64),
                 values = coordinate_of(points, axis);
    const Tensor widths = part(line, 0, 1) - part(line, 0, 0, -1);
    OARLOCK_CHECK(widths.size(0) != 0 && !is_true_anywhere(logical_or(widths < 0.0, isnan(widths))),
                  ValueError, "coordinate ", axis, " needs two or more edges, in ascending order");
    amounts = only_where(
        greater_equal(values, part(line, 0, 0, 1)) & less_equal(values, part(line, 0, -1)),
        amounts);
    cells.push_back(searchsorted(part(line, 0, 1, -1), values, false, /*right=*/true));
    if (density) volumes = volumes * along(widths, axis, edges.size());
    grid.push_back(widths.size(0));
    axes.push_back(axis);
  }
  const Tensor sums =
      index_put(full(grid, 0, DType::FLOAT64, x.device()), cells, amounts, axes, 0, true);
  return with_dtype_of(x, density ? sums / (sum(sums) * volumes) : sums);
}

}  // namespace oarlock::composite
