// Transposed convolution. Where the CPU's kernel does not suit, it is an ordinary convolution. With
// the stride s, the outputs s * q + r of one phase r read only the taps s * j + r. So each phase is
// a convolution with a smaller kernel, and the phases are interleaved. No zeros are put between the
// elements of the input.
#include <algorithm>
#include <optional>
#include <utility>

#include "cc/composite/data_format.h"
#include "cc/composite/per_axis.h"
#include "cc/composite/rows.h"

namespace oarlock::composite {
namespace {

constexpr int64_t kRows = 0;
constexpr int64_t kColumns = 1;

int64_t for_axis(const char* name, const IntArray& values, int64_t axis, int64_t least) {
  OARLOCK_CHECK(values.size() == 1 || values.size() == 2, ValueError, name,
                " must have one number, or one for each spatial axis, got ", values);
  const int64_t value = axis == kRows ? values.front() : values.back();
  OARLOCK_CHECK(!is_known(value) || value >= least, ValueError, name, " must be at least ", least,
                ", got ", values);
  return value;
}

int64_t subtract_dims(int64_t a, int64_t b) { return is_known(b) ? add_dims(a, -b) : b; }

// From the first to the last of `count` positions that are `step` apart.
int64_t span(int64_t count, int64_t step) {
  return add_dims(multiply_dims(add_dims(count, -1), step), 1);
}

struct Margins {
  int64_t before;
  int64_t after;
};

Margins given_margins(const IntArray& padding, int64_t axis) {
  const IntArray pair = padding.size() == 4 ? IntArray{padding[2 * axis], padding[2 * axis + 1]}
                                            : IntArray{for_axis("padding", padding, axis, 0)};
  return {for_axis("padding", pair, 0, 0), for_axis("padding", pair, 1, 0)};
}

// The input and the kernel along one axis.
struct Direction {
  int64_t size;
  int64_t taps;
  int64_t stride;
  int64_t dilation;

  int64_t extent() const { return span(taps, dilation); }

  Margins same_margins() const {
    if (!is_known(Shape{size, extent(), stride})) return {kUnknownDim, kUnknownDim};
    const int64_t total = std::max<int64_t>(extent() - 1 - (size - 1) % stride, 0);
    return {total / 2, total - total / 2};
  }

  // The output's size: `wanted`, or else `extra` more than the least.
  int64_t output(Margins margins, int64_t extra, std::optional<int64_t> wanted) const {
    OARLOCK_CHECK(size != 0 && taps != 0, ValueError, "no spatial size may be 0");
    OARLOCK_CHECK(!is_known(Shape{stride, dilation}) || extra < std::max(stride, dilation),
                  ValueError, "output_padding must be less than the stride or the dilation, got ",
                  extra);
    const int64_t whole = add_dims(span(size, stride), add_dims(extent(), -1));
    const int64_t least = subtract_dims(whole, add_dims(margins.before, margins.after));
    const int64_t chosen = wanted.value_or(add_dims(least, extra));
    if (wanted) {
      OARLOCK_CHECK(extra <= 0, ValueError, "give output_padding or output_size, not both");
      OARLOCK_CHECK(!is_known(Shape{chosen, least, stride}) ||
                        (chosen >= least && chosen < add_dims(least, stride)),
                    ValueError, "output_size must be from ", least, " to ", least + stride - 1,
                    ", got ", chosen);
    }
    OARLOCK_CHECK(!is_known(chosen) || chosen > 0, ValueError, "the padding of ", margins.before,
                  " and ", margins.after, " leaves no output");
    return chosen;
  }
};

// One axis of a call, once its arguments are checked.
struct Axis {
  Direction direction;
  Margins margins;
  int64_t output;

  // Whether a convolution takes the output back to the input's size.
  bool is_reversible() const {
    const int64_t room = output + margins.before + margins.after - direction.extent();
    return room / direction.stride + 1 == direction.size;
  }
};

// Without a stride there is one phase, and nothing to interleave. The kernel's vectors run across
// the outputs of a group, so it would leave most lanes idle where the phases together fill them.
bool kernel_pays(const Tensor& x, const Tensor& weight, int groups, const Axis& rows,
                 const Axis& columns) {
  if (!is_on_host(x) || !is_on_host(weight)) return false;
  constexpr int64_t kFewestOutputs = 16;
  // Phases of 3 x 3 taps gain more from Winograd's method.
  const auto has_three_taps = [](const Direction& along) {
    return along.taps % 3 == 0 && along.taps / 3 == along.stride;
  };
  if (has_three_taps(rows.direction) && has_three_taps(columns.direction)) return false;
  const bool is_depthwise = groups > 1 && weight.size(0) == groups && weight.size(1) == 1;
  return (is_depthwise || weight.size(1) >= kFewestOutputs) &&
         (rows.direction.stride > 1 || columns.direction.stride > 1) && rows.is_reversible() &&
         columns.is_reversible();
}

// Adds `count` zeros at the end of `axis`.
Tensor extended(const Tensor& x, int64_t axis, int64_t count) {
  IntArray widths(2 * x.rank(), 0);
  widths[2 * axis + 1] = count;
  return count == 0 ? x : pad(x, widths);
}

// Puts `dilation - 1` zeros between the elements along `axis`.
Tensor spread(const Tensor& weight, int64_t axis, int64_t dilation) {
  const Tensor spaced = extended(unsqueeze(weight, {axis + 1}), axis + 1, add_dims(dilation, -1));
  return subscript(flatten(spaced, axis, axis + 1), axis == 2 ? ":,:,:#" : "...,:#",
                   {span(weight.size(axis), dilation)});
}

}  // namespace

Tensor conv2d_transpose(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                        const IntArray& stride, const IntArray& padding,
                        const IntArray& output_padding, const IntArray& dilation, int groups,
                        const IntArray& output_size, bool same) {
  check_rank_is("x", x.meta(), 4);
  check_rank_is("weight", weight.meta(), 4);
  check_dtype_is("weight", weight.dtype(), x.dtype());
  OARLOCK_CHECK(dims_agree(x.size(1), weight.size(0)), ValueError, "x of shape ", x.shape(),
                " does not have the channels that a weight of shape ", weight.shape(), " takes");
  const int64_t inputs = equal_share(weight.size(0), "groups", groups);
  const int64_t outputs = multiply_dims(weight.size(1), groups);

  const auto axis_of = [&](int64_t axis) {
    const Direction direction{x.size(2 + axis), weight.size(2 + axis),
                              for_axis("stride", stride, axis, 1),
                              for_axis("dilation", dilation, axis, 1)};
    const Margins margins = same ? direction.same_margins() : given_margins(padding, axis);
    const int64_t size = direction.output(
        margins, for_axis("output_padding", output_padding, axis, 0),
        output_size.empty() ? std::nullopt
                            : std::optional(for_axis("output_size", output_size, axis, 1)));
    return Axis{direction, margins, size};
  };
  const Axis axes[] = {axis_of(kRows), axis_of(kColumns)};
  if (const auto& [rows, columns] = axes; kernel_pays(x, weight, groups, rows, columns)) {
    // Of a copy, so that on every path the weight may change before the gradient is taken.
    return conv2d_transpose_at_once(
        x, assign(weight), bias, stride,
        {rows.margins.before, rows.margins.after, columns.margins.before, columns.margins.after},
        dilation, groups, {rows.output, columns.output});
  }

  Tensor filters = weight;
  IntArray steps, taps, gaps, borders;
  for (int64_t axis : {kRows, kColumns}) {
    const int64_t along = 2 + axis, step = axes[axis].direction.stride;
    int64_t gap = axes[axis].direction.dilation;
    if (step != 1 && gap != 1) filters = spread(filters, along, std::exchange(gap, 1));
    const int64_t length = filters.size(along);
    const int64_t count = is_known(Shape{length, step}) ? (length - 1) / step + 1 : kUnknownDim;
    filters = extended(filters, along, subtract_dims(multiply_dims(count, step), length));
    steps.push_back(step);
    taps.push_back(count);
    gaps.push_back(gap);
    borders.push_back(add_dims(span(count, gap), -1));
  }

  filters = reshape(filters, {groups, inputs, weight.size(1), taps[kRows], steps[kRows],
                              taps[kColumns], steps[kColumns]});
  const int64_t phases = multiply_dims(steps[kRows], steps[kColumns]);
  filters = reshape(flip(transpose(filters, {0, 2, 4, 6, 1, 3, 5}), {5, 6}),
                    {multiply_dims(outputs, phases), inputs, taps[kRows], taps[kColumns]});
  Tensor out = conv2d(x, filters, std::nullopt, {1}, borders, gaps, groups);
  out = reshape(out, {x.size(0), outputs, steps[kRows], steps[kColumns], out.size(2), out.size(3)});
  out = flatten(flatten(transpose(out, {0, 1, 4, 2, 5, 3}), 4, 5), 2, 3);

  IntArray bounds;
  for (int64_t axis : {kRows, kColumns}) {
    const int64_t end = add_dims(axes[axis].margins.before, axes[axis].output);
    const int64_t missing = subtract_dims(end, out.size(2 + axis));
    if (missing > 0) out = extended(out, 2 + axis, missing);
    bounds.push_back(axes[axis].margins.before);
    bounds.push_back(end);
  }
  out = subscript(out, "...,#:#,#:#", bounds);
  if (!bias) return as_contiguous(out);
  check_dtype_is("bias", bias->dtype(), x.dtype());
  return out + per_channel("bias", *bias, out);
}

// Each plane gives one for each tap in depth, and those are added where they belong.
Tensor conv3d_transpose(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                        const IntArray& stride, const IntArray& padding,
                        const IntArray& output_padding, const IntArray& dilation, int groups,
                        const IntArray& output_size, bool same) {
  check_rank_is("x", x.meta(), 5);
  check_rank_is("weight", weight.meta(), 5);
  check_dtype_is("weight", weight.dtype(), x.dtype());
  const IntArray steps = per_axis("stride", stride, 3, 1);
  const IntArray gaps = per_axis("dilation", dilation, 3, 1);
  const IntArray extras = per_axis("output_padding", output_padding, 3, 0);
  const IntArray sides = six_sides(padding);
  const IntArray sizes =
      output_size.empty() ? output_size : per_axis("output_size", output_size, 3, 1);
  const Direction depth{x.size(2), weight.size(2), steps[0], gaps[0]};
  const Margins margins = same ? depth.same_margins() : Margins{sides[0], sides[1]};
  const int64_t size =
      depth.output(margins, extras[0], sizes.empty() ? std::nullopt : std::optional(sizes[0]));

  const auto of_plane = [](const IntArray& all) {
    return IntArray(all.begin() + all.size() / 3, all.end());
  };
  const Tensor planes = oarlock::conv2d_transpose(
      flatten(transpose(widened(x, x.dtype()), {0, 2, 1, 3, 4}), 0, 1),
      flatten(transpose(widened(weight, x.dtype()), {0, 2, 1, 3, 4}), 1, 2), std::nullopt,
      of_plane(steps), of_plane(sides), of_plane(extras), of_plane(gaps), groups, of_plane(sizes),
      same);
  // The planes come by depth, group and tap. Their sums go by depth and group, so none is moved
  // first.
  const int64_t batch = x.size(0), outputs = multiply_dims(weight.size(1), groups);
  const int64_t height = planes.size(2), width = planes.size(3);
  const auto steps_of = [&](int64_t count, int64_t step) {
    return scale(positions(count, x), size_scalar(multiply_dims(step, groups)), 0);
  };
  const Tensor places =
      flatten(unsqueeze(steps_of(depth.size, depth.stride), {1, 2}) +
              unsqueeze(positions(groups, x), {1}) + steps_of(depth.taps, depth.dilation));
  const Tensor terms = reshape(planes, {batch, places.size(0), weight.size(1), height, width});
  const int64_t end = add_dims(margins.before, size), whole = add_dims(end, margins.after);
  const Tensor blank = full({batch, multiply_dims(whole, groups), weight.size(1), height, width}, 0,
                            planes.dtype(), x.device());
  const Tensor sums =
      reshape(oarlock::index_add(blank, places, 1, terms), {batch, whole, outputs, height, width});
  Tensor out = part(transpose(sums, {0, 2, 1, 3, 4}), 2, margins.before, end);
  if (bias) {
    check_dtype_is("bias", bias->dtype(), x.dtype());
    out = out + per_channel("bias", *bias, out);
  }
  return as_contiguous(with_dtype(out, x.dtype()));
}

}  // namespace oarlock::composite
