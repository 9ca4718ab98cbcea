// Reading images at positions that a tensor gives.
#include "cc/composite/rows.h"

namespace oarlock::composite {
namespace {

// An element that a sample reads, as a position among the spatial axes flattened. That means
// nothing unless it is inside.
struct Corner {
  Tensor index;
  Tensor weight;
  Tensor is_inside;
};

// From the range -1 to 1 to elements of an axis.
Tensor position_in(const Tensor& coordinate, double size, const std::string& padding_mode,
                   bool align_corners) {
  const double length = align_corners ? size - 1 : size;
  const double middle = (size - 1) / 2;
  if (padding_mode == "zeros") return clip(scale(coordinate, length / 2, middle), -2, size + 1);
  const Tensor folded = padding_mode == "border"
                            ? coordinate
                            : 1 - abs(remainder(coordinate + 1, number(4, coordinate)) + -2);
  return clip(scale(folded, length / 2, middle), 0, size - 1);
}

// On one axis.
Corner corner_at(const Tensor& place, const Tensor& weight, int64_t size) {
  return {cast(place, DType::INT64), weight, (place > -1) & (place < size)};
}

// Each of `outer` with each of `inner`, which are on the next axis.
std::vector<Corner> combined(const std::vector<Corner>& outer, const std::vector<Corner>& inner,
                             int64_t size) {
  if (outer.empty()) return inner;
  std::vector<Corner> corners;
  for (const Corner& from : outer) {
    const Tensor start = scale(from.index, size);
    for (const Corner& step : inner) {
      corners.push_back(
          {start + step.index, from.weight * step.weight, from.is_inside & step.is_inside});
    }
  }
  return corners;
}

}  // namespace

Tensor affine_grid(const Tensor& theta, const IntArray& out_shape, bool align_corners) {
  OARLOCK_CHECK(out_shape.size() == 4 || out_shape.size() == 5, ValueError,
                "out_shape must have 4 or 5 sizes, got ", out_shape);
  const int64_t axes = out_shape.size() - 2;
  check_shape_is("theta", theta.meta(), {out_shape[0], axes, axes + 1});
  const Tensor matrices = widened(theta, theta.dtype());
  const auto column = [&](int64_t index) {
    const Tensor values = subscript(matrices, "...,#", {index});
    return unsqueeze(values, IntArray(axes, 1));
  };
  Tensor grid = column(axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const int64_t size = out_shape[2 + axis];
    OARLOCK_CHECK(!is_known(size) || size > 0, ValueError, "sizes must be positive, got ",
                  out_shape);
    const double reach = align_corners && size != 1 ? 1 : 1 - 1.0 / size;
    const Scalar count = is_known(size) ? Scalar(size) : Scalar::unknown(DType::INT64);
    Shape shape(axes + 1 - axis, 1);
    shape[0] = size;
    const Tensor steps = linspace(-reach, reach, count, matrices.dtype(), theta.device());
    grid = grid + reshape(steps, shape) * column(axes - 1 - axis);
  }
  return with_dtype(grid, theta.dtype());
}

Tensor grid_sample(const Tensor& x, const Tensor& grid, const std::string& mode,
                   const std::string& padding_mode, bool align_corners) {
  OARLOCK_CHECK(mode == "bilinear" || mode == "nearest", ValueError,
                "mode must be bilinear or nearest, got '", mode, "'");
  OARLOCK_CHECK(padding_mode == "zeros" || padding_mode == "border" || padding_mode == "reflection",
                ValueError, "padding_mode must be zeros, border or reflection, got '", padding_mode,
                "'");
  OARLOCK_CHECK(x.rank() == 4 || x.rank() == 5, ValueError,
                "x must have 4 or 5 axes, got the shape ", x.shape());
  const int64_t axes = x.rank() - 2;
  OARLOCK_CHECK(grid.rank() == x.rank() && dims_agree(grid.size(0), x.size(0)) &&
                    dims_agree(grid.size(axes + 1), axes),
                ValueError, "a grid of shape ", grid.shape(), " does not suit x of shape ",
                x.shape());
  // With the channels last, a sample reads adjacent elements. A pixel of zeros after each image
  // stands for all that is outside.
  const Tensor images = transpose(flatten(widened(x, x.dtype()), 2), {0, 2, 1});
  const Tensor pixels = concat({images, expand(number(0, images), {x.size(0), 1, x.size(1)})}, 1);
  const Tensor points = flatten(widened(grid, x.dtype()), 1, axes);

  std::vector<Corner> corners;
  for (int64_t axis = 0; axis < axes; ++axis) {
    const int64_t size = is_known(x.size(2 + axis)) ? x.size(2 + axis) : 1;  // For a trace.
    OARLOCK_CHECK(size > 0, ValueError, "no spatial size may be 0, got the shape ", x.shape());
    const Tensor position = position_in(subscript(points, "...,#", {axes - 1 - axis}), size,
                                        padding_mode, align_corners);
    const Tensor low = mode == "nearest" ? round(position) : floor(position);
    const Tensor past = position - low;
    std::vector<Corner> steps{corner_at(low, scale(past, mode == "nearest" ? 0 : -1, 1), size)};
    if (mode != "nearest") steps.push_back(corner_at(low + 1, past, size));
    corners = combined(corners, steps, size);
  }

  std::vector<Tensor> indices, weights;
  const Tensor outside = number(size_scalar(images.size(1)), corners[0].index);
  for (const Corner& corner : corners) {
    indices.push_back(where(corner.is_inside, corner.index, outside));
    weights.push_back(corner.weight);
  }
  const Tensor starts = scale(unsqueeze(positions(x.size(0), x), {1}), size_scalar(pixels.size(1)));
  const Tensor samples = oarlock::blend(flatten(pixels, 0, 1), flatten(stack(indices) + starts, 1),
                                        flatten(stack(weights), 1), 0);
  const Tensor total = reshape(samples, {x.size(0), points.size(1), x.size(1)});
  Shape shape{x.size(0), x.size(1)};
  shape.append(grid.shape().begin() + 1, grid.shape().end() - 1);
  return with_dtype(reshape(assign(transpose(total, {0, 2, 1})), shape), x.dtype());
}

}  // namespace oarlock::composite
