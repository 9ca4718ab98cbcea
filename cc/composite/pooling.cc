// Pooling one axis, or one plane, at a time.
#include <algorithm>
#include <cmath>

#include "cc/composite/data_format.h"
#include "cc/composite/per_axis.h"
#include "cc/composite/values.h"

namespace oarlock::composite {
namespace {

// A volume is pooled in two passes of a 2-d op: within each plane, and then across the planes.
class Volume {
 public:
  explicit Volume(const Tensor& x) : shape_(x.shape()) { check_rank_is("x", x.meta(), 5); }

  static Tensor planes(const Tensor& x) { return flatten(x, 1, 2); }
  // From pooled planes to images that have one of those in each row.
  Tensor rows(const Tensor& pooled) const {
    return reshape(pooled, {shape_[0], shape_[1], shape_[2], area_of(pooled)});
  }
  Tensor result(const Tensor& across, const Tensor& pooled) const {
    return reshape(across, {shape_[0], shape_[1], across.size(2), pooled.size(2), pooled.size(3)});
  }

  // `pool_rows` is the second pass, after one that gave `first`.
  template <class Pool>
  std::tuple<Tensor, Tensor> largest(const std::tuple<Tensor, Tensor>& first,
                                     Pool pool_rows) const {
    const auto& [pooled, in_plane] = first;
    const auto [out, in_rows] = pool_rows(rows(pooled));
    const Tensor winners = flatten(clip(in_rows, 0), 2);
    const Tensor inner =
        reshape(take_along_axis(flatten(rows(in_plane), 2), winners, 2, false), in_rows.shape());
    const Tensor depth = floor_divide(in_rows, number(size_scalar(area_of(pooled)), in_rows));
    const Tensor place = scale(depth, size_scalar(multiply_dims(shape_[3], shape_[4])), 0) + inner;
    return {result(out, pooled),
            result(replaced(place, logical_or(in_rows < 0, inner < 0), -1), pooled)};
  }

  static int64_t area_of(const Tensor& images) {
    return multiply_dims(images.size(2), images.size(3));
  }

 private:
  Shape shape_;
};

// The arguments of one pass.
struct Pass {
  IntArray kernel, stride, padding;
};

std::pair<Pass, Pass> passes(const IntArray& kernel_size, const IntArray& stride,
                             const IntArray& padding) {
  const IntArray taps = per_axis("kernel_size", kernel_size, 3, 1);
  const IntArray steps = per_axis("stride", stride, 3, 1);
  const IntArray sides = six_sides(padding);
  return {{{taps[1], taps[2]}, {steps[1], steps[2]}, IntArray(sides.begin() + 2, sides.end())},
          {{taps[0], 1}, {steps[0], 1}, {sides[0], sides[1], 0, 0}}};
}

// A row of positions for each of `count` windows; a short one repeats its last. The steps are
// worked out in float32, which is what decides Paddle's.
Tensor fractional_windows(int64_t size, int64_t count, int64_t kernel, float offset) {
  OARLOCK_CHECK(count <= size - std::max<int64_t>(kernel - 1, 0), ValueError, count,
                " windows do not fit in a size of ", size);
  const float step = static_cast<float>(size - kernel) /
                     static_cast<float>(std::max<int64_t>(count - (kernel > 0), 1));
  if (kernel == 0) {
    const int64_t shortest = size / count;
    offset *=
        std::min(static_cast<float>(shortest + 2) / step - 1,
                 static_cast<float>(size + 1 - shortest) / step - static_cast<float>(count - 1));
  }
  const auto edge = [&](int64_t i) {
    return static_cast<int64_t>((static_cast<float>(i) + offset) * step) -
           static_cast<int64_t>(offset * step);
  };
  const auto end_of = [&](int64_t i) {
    return std::min(kernel > 0 ? edge(i) + kernel : edge(i + 1), size);
  };
  int64_t width = 1;
  for (int64_t i = 0; i < count; ++i) width = std::max(width, end_of(i) - edge(i));
  const Tensor windows = Tensor::empty({count, width}, DType::INT64);
  int64_t* position = windows.data<int64_t>();
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t tap = 0; tap < width; ++tap) *position++ = std::min(edge(i) + tap, end_of(i) - 1);
  }
  return windows;
}

Tensor unpooled(const Tensor& pooled, const Tensor& indices, const IntArray& kernel_size,
                const IntArray& stride, const IntArray& padding, const std::string& data_format,
                const IntArray& output_size) {
  check_shape_is("indices", indices.meta(), pooled.shape());
  const bool last = is_channels_last(data_format);
  const Tensor x = to_channels_first(pooled, last);
  const size_t axes = x.rank() - 2;
  const IntArray taps = per_axis("kernel_size", kernel_size, axes, 1);
  const IntArray steps = stride.empty() ? taps : per_axis("stride", stride, axes, 1);
  const IntArray sides = per_axis("padding", padding, axes, 0);
  IntArray wanted = output_size;
  if (wanted.size() == x.rank())
    wanted = IntArray(output_size.begin() + 2 - last, output_size.end() - last);
  if (!wanted.empty()) wanted = per_axis("output_size", wanted, axes, 1);

  Shape sizes;
  for (size_t i = 0; i < axes; ++i) {
    const int64_t covered = add_dims(multiply_dims(add_dims(x.size(2 + i), -1), steps[i]), taps[i]);
    const int64_t usual = add_dims(covered, multiply_dims(sides[i], -2));
    const int64_t size = wanted.empty() ? usual : wanted[i];
    OARLOCK_CHECK(
        !is_known(Shape{size, usual}) ||
            (usual > -steps[i] && std::abs(size - std::max<int64_t>(usual, 0)) < steps[i]),
        ValueError, "output_size must be less than a stride from ", usual, ", got ", size);
    sizes.push_back(size);
  }
  const int64_t area = numel_of(sizes);
  const Tensor places =
      integers_within("indices", to_channels_first(indices, last), 0, add_dims(area, -1));
  const Tensor blank = full({x.size(0), x.size(1), area}, 0, x.dtype(), x.device());
  const Tensor out =
      put_along_axis(blank, flatten(places, 2), flatten(x, 2), 2, "assign", true, false);
  return from_channels_first(oarlock::unflatten(out, 2, sizes), last);
}

}  // namespace

std::tuple<Tensor, Tensor> max_pool3d(const Tensor& x, const IntArray& kernel_size,
                                      const IntArray& stride, const IntArray& padding,
                                      bool ceil_mode, bool same) {
  const Volume volume(x);
  const std::pair<Pass, Pass> both = passes(kernel_size, stride, padding);
  const auto pool = [&](const Tensor& images, const Pass& pass) {
    return max_pool2d(images, pass.kernel, pass.stride, pass.padding, ceil_mode, same);
  };
  return volume.largest(pool(volume.planes(x), both.first),
                        [&](const Tensor& rows) { return pool(rows, both.second); });
}

Tensor avg_pool3d(const Tensor& x, const IntArray& kernel_size, const IntArray& stride,
                  const IntArray& padding, bool ceil_mode, bool same, bool exclusive, int divisor) {
  const Volume volume(x);
  const auto [within, across] = passes(kernel_size, stride, padding);
  const auto pool = [&](const Tensor& images, const Pass& pass, int count) {
    return avg_pool2d(images, pass.kernel, pass.stride, pass.padding, ceil_mode, same, exclusive,
                      count);
  };
  const Tensor pooled = pool(volume.planes(widened(x, x.dtype())), within, divisor);
  const Tensor out = pool(volume.rows(pooled), across, divisor == 0 ? 0 : 1);
  return with_dtype(volume.result(out, pooled), x.dtype());
}

std::tuple<Tensor, Tensor> adaptive_max_pool3d(const Tensor& x, const IntArray& output_size) {
  const Volume volume(x);
  const IntArray sizes = per_axis("output_size", output_size, 3, 0);
  return volume.largest(
      adaptive_max_pool2d(volume.planes(x), {sizes[1], sizes[2]}),
      [&](const Tensor& rows) { return adaptive_max_pool2d(rows, {sizes[0], rows.size(3)}); });
}

Tensor adaptive_avg_pool3d(const Tensor& x, const IntArray& output_size) {
  const Volume volume(x);
  const IntArray sizes = per_axis("output_size", output_size, 3, 0);
  const Tensor pooled =
      adaptive_avg_pool2d(volume.planes(widened(x, x.dtype())), {sizes[1], sizes[2]});
  const Tensor out = adaptive_avg_pool2d(volume.rows(pooled), {sizes[0], volume.area_of(pooled)});
  return with_dtype(volume.result(out, pooled), x.dtype());
}

Tensor lp_pool2d(const Tensor& x, const Scalar& norm_type, const IntArray& kernel_size,
                 const IntArray& stride, const IntArray& padding, bool ceil_mode, bool same) {
  const double power = value_or(norm_type, 2);
  OARLOCK_CHECK(power != 0 && power > -INFINITY, ValueError, "norm_type cannot be ", norm_type);
  if (power == INFINITY)
    return std::get<0>(max_pool2d(x, kernel_size, stride, padding, ceil_mode, same));
  const Tensor wide = widened(x, x.dtype());
  const Tensor sums = avg_pool2d(pow(wide, number(power, wide)), kernel_size, stride, padding,
                                 ceil_mode, same, false, 1);
  if (power <= 1) return with_dtype(pow(sums, number(1 / power, wide)), x.dtype());
  // A root has no slope at 0, where it gets the gradient 0.
  const Tensor is_zero = equals(sums, 0);
  return with_dtype(replaced(pow(replaced(sums, is_zero, 1), number(1 / power, wide)), is_zero, 0),
                    x.dtype());
}

std::tuple<Tensor, Tensor> fractional_max_pool(const Tensor& x, const IntArray& output_size,
                                               const IntArray& kernel_size,
                                               const std::vector<Scalar>& random_u) {
  check_rank_at_least("x", x.meta(), 3);
  const size_t axes = x.rank() - 2;
  const IntArray counts = per_axis("output_size", output_size, axes, 1);
  const IntArray taps =
      kernel_size.empty() ? IntArray(axes, 0) : per_axis("kernel_size", kernel_size, axes, 1);
  double offset = value_or(given_or("random_u", random_u, 0.5), 0.5);
  OARLOCK_CHECK(offset > 0 && offset < 1, ValueError, "random_u must be between 0 and 1, got ",
                offset);
  Shape shape{x.size(0), x.size(1)};
  shape.append(counts.begin(), counts.end());
  if (x.is_placeholder() || !is_known(counts) || !is_known(taps)) {
    return {Tensor::placeholder({shape, x.dtype()}, x.device()),
            Tensor::placeholder({shape, DType::INT64}, x.device())};
  }
  if (random_u.empty())
    offset = item_of(oarlock::rand({}, DType::FLOAT32, CPUPlace())).to<double>();

  // Each window's elements are gathered side by side, in one long row of each plane.
  Tensor places = full({1, 1}, 0, DType::INT64, CPUPlace());
  for (size_t i = 0; i < axes; ++i) {
    const int64_t size = x.size(2 + i);
    const Tensor windows = fractional_windows(size, counts[i], taps[i], static_cast<float>(offset));
    places = unsqueeze(scale(places, size), {1, 3}) + unsqueeze(windows, {1});
    places = flatten(flatten(places, 2, 3), 0, 1);
  }
  const IntArray window{1, places.size(1)};
  places = copy_to(flatten(places), x.device());
  const auto [out, winners] =
      max_pool2d(unsqueeze(index_select(flatten(x, 2), places, 2), {2}), window, window);
  return {reshape(out, shape), reshape(index_select(places, flatten(winners), 0), shape)};
}

Tensor max_unpool1d(const Tensor& x, const Tensor& indices, const IntArray& kernel_size,
                    const IntArray& stride, const IntArray& padding, const std::string& data_format,
                    const IntArray& output_size) {
  check_rank_is("x", x.meta(), 3);
  return unpooled(x, indices, kernel_size, stride, padding, data_format, output_size);
}

Tensor max_unpool2d(const Tensor& x, const Tensor& indices, const IntArray& kernel_size,
                    const IntArray& stride, const IntArray& padding, const std::string& data_format,
                    const IntArray& output_size) {
  check_rank_is("x", x.meta(), 4);
  return unpooled(x, indices, kernel_size, stride, padding, data_format, output_size);
}

Tensor max_unpool3d(const Tensor& x, const Tensor& indices, const IntArray& kernel_size,
                    const IntArray& stride, const IntArray& padding, const std::string& data_format,
                    const IntArray& output_size) {
  check_rank_is("x", x.meta(), 5);
  return unpooled(x, indices, kernel_size, stride, padding, data_format, output_size);
}

}  // namespace oarlock::composite
