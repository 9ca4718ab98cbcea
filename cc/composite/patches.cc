// Sliding windows, copied out and added back, and the convolution of volumes that they give.
#include <algorithm>

#include "cc/composite/data_format.h"
#include "cc/composite/per_axis.h"
#include "cc/composite/rows.h"

namespace oarlock::composite {
namespace {

// Windows along one axis.
struct Slide {
  int64_t size;
  int64_t taps;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;

  int64_t padded() const { return add_dims(size, add_dims(before, after)); }
  int64_t extent() const { return add_dims(multiply_dims(add_dims(taps, -1), dilation), 1); }

  int64_t count() const {
    if (!is_known(Shape{padded(), extent(), stride})) return kUnknownDim;
    OARLOCK_CHECK(taps != 0 && extent() <= padded(), ValueError, "a window of ", extent(),
                  " does not fit the padded size ", padded());
    return (padded() - extent()) / stride + 1;
  }

  // The position of the first tap of every window, then of the second, and so on.
  Tensor positions(Device device) const {
    if (!is_known(count())) return full({kUnknownDim}, 0, DType::INT64, device);
    const Tensor offsets = scale(arange(0, taps, 1, DType::INT64, device), dilation);
    const Tensor starts = scale(arange(0, count(), 1, DType::INT64, device), stride);
    return flatten(unsqueeze(offsets, {1}) + starts);
  }
};

Tensor padded_for(const Tensor& x, int axis, const Slide& slide) {
  IntArray widths(2 * x.rank(), 0);
  widths[2 * axis] = slide.before;
  widths[2 * axis + 1] = slide.after;
  return slide.before == 0 && slide.after == 0 ? x : pad(x, widths);
}

Tensor gathered(const Tensor& x, int axis, const Slide& slide) {
  return index_select(padded_for(x, axis, slide), slide.positions(x.device()), axis);
}

// The adjoint of `gathered`, for images.
Tensor scattered(const Tensor& x, int axis, const Slide& slide) {
  Shape shape = x.shape();
  shape[axis] = slide.padded();
  const Tensor sums = oarlock::index_add(full(shape, 0, x.dtype(), x.device()),
                                         slide.positions(x.device()), axis, x);
  return subscript(sums, axis == 2 ? ":,:,#:#" : "...,#:#",
                   {slide.before, add_dims(slide.before, slide.size)});
}

struct Patches {
  Slide rows;
  Slide columns;
};

Patches patches_of(const IntArray& plane, const IntArray& kernel_sizes, const IntArray& strides,
                   const IntArray& paddings, const IntArray& dilations) {
  const IntArray taps = per_axis("kernel_sizes", kernel_sizes, 2, 1);
  const IntArray steps = per_axis("strides", strides, 2, 1);
  const IntArray gaps = per_axis("dilations", dilations, 2, 1);
  const IntArray sides = per_axis("paddings", paddings, paddings.size() == 4 ? 4 : 2, 0);
  const auto along = [&](size_t axis) {
    return Slide{plane[axis], taps[axis],  steps[axis],
                 gaps[axis],  sides[axis], sides[sides.size() - 2 + axis]};
  };
  return {along(0), along(1)};
}

}  // namespace

Tensor unfold_patches(const Tensor& x, const IntArray& kernel_sizes, const IntArray& strides,
                      const IntArray& paddings, const IntArray& dilations) {
  check_rank_is("x", x.meta(), 4);
  const auto [rows, columns] =
      patches_of({x.size(2), x.size(3)}, kernel_sizes, strides, paddings, dilations);
  const Tensor parts =
      reshape(gathered(gathered(x, 3, columns), 2, rows),
              {x.size(0), x.size(1), rows.taps, rows.count(), columns.taps, columns.count()});
  return reshape(transpose(parts, {0, 1, 2, 4, 3, 5}),
                 {x.size(0), multiply_dims(x.size(1), multiply_dims(rows.taps, columns.taps)),
                  multiply_dims(rows.count(), columns.count())});
}

Tensor fold(const Tensor& x, const IntArray& output_sizes, const IntArray& kernel_sizes,
            const IntArray& strides, const IntArray& paddings, const IntArray& dilations) {
  check_rank_is("x", x.meta(), 3);
  const auto [rows, columns] = patches_of(per_axis("output_sizes", output_sizes, 2, 1),
                                          kernel_sizes, strides, paddings, dilations);
  const int64_t area = multiply_dims(rows.taps, columns.taps);
  const int64_t channels =
      is_known(area) ? equal_share(x.size(1), "the kernel's area", area) : area;
  check_shape_is("x", x.meta(),
                 {x.size(0), x.size(1), multiply_dims(rows.count(), columns.count())});
  const Tensor parts = reshape(widened(x, x.dtype()), {x.size(0), channels, rows.taps, columns.taps,
                                                       rows.count(), columns.count()});
  const Tensor planes = flatten(flatten(transpose(parts, {0, 1, 2, 4, 3, 5}), 4, 5), 2, 3);
  return with_dtype(scattered(scattered(planes, 2, rows), 3, columns), x.dtype());
}

// The planes that one output plane reads become channels of one image.
Tensor conv3d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
              const IntArray& stride, const IntArray& padding, const IntArray& dilation, int groups,
              bool same) {
  check_rank_is("x", x.meta(), 5);
  check_rank_is("weight", weight.meta(), 5);
  const int64_t inputs = equal_share(x.size(1), "groups", groups);
  OARLOCK_CHECK(dims_agree(inputs, weight.size(1)), ValueError, "x of shape ", x.shape(),
                " does not have the channels that a weight of shape ", weight.shape(), " takes");
  const IntArray steps = per_axis("stride", stride, 3, 1);
  const IntArray gaps = per_axis("dilation", dilation, 3, 1);
  const IntArray sides = six_sides(padding);
  Slide depth{x.size(2), weight.size(2), steps[0], gaps[0], sides[0], sides[1]};
  if (same && is_known(Shape{depth.size, depth.extent(), depth.stride})) {
    const int64_t total =
        std::max<int64_t>(depth.extent() - 1 - (depth.size - 1) % depth.stride, 0);
    depth.before = total / 2;
    depth.after = total - total / 2;
  } else if (same) {
    depth.before = kUnknownDim;
  }
  const int64_t batch = x.size(0), count = depth.count();
  // For each output plane, channel and tap, which of a volume's planes is read.
  const Tensor depths =
      transpose(reshape(depth.positions(x.device()), {depth.taps, 1, count}), {2, 1, 0});
  const Tensor places =
      depths + unsqueeze(scale(positions(x.size(1), x), size_scalar(depth.padded()), 0), {1});
  const Tensor stacks = reshape(
      index_select(flatten(padded_for(x, 2, depth), 1, 2), flatten(places), 1),
      {multiply_dims(batch, count), multiply_dims(x.size(1), depth.taps), x.size(3), x.size(4)});
  const Tensor out =
      conv2d(stacks, flatten(weight, 1, 2), bias, {steps[1], steps[2]},
             IntArray(sides.begin() + 2, sides.end()), {gaps[1], gaps[2]}, groups, same);
  return transpose(reshape(out, {batch, count, out.size(1), out.size(2), out.size(3)}),
                   {0, 2, 1, 3, 4});
}

}  // namespace oarlock::composite
