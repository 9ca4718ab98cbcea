// Normalising, moving and dropping channels.
#include "cc/composite/data_format.h"
#include "cc/ops/fused_api.h"

namespace oarlock::composite {
namespace {

int64_t elements_from(const Tensor& x, size_t axis) {
  return numel_of(Shape(x.shape().begin() + axis, x.shape().end()));
}

// `x` with channels first, in the dtype for arithmetic.
Tensor features(const Tensor& x, bool channels_last) {
  check_rank_at_least("x", x.meta(), 2);
  return widened(to_channels_first(x, channels_last), x.dtype());
}

Tensor standardized(const Tensor& x, int64_t groups, int64_t channels_in_group, double epsilon) {
  const int64_t count = multiply_dims(channels_in_group, elements_from(x, 2));
  const Tensor rows = reshape(x, {x.size(0), groups, count});
  return reshape(layer_norm(rows, {count}, std::nullopt, std::nullopt, epsilon), x.shape());
}

Tensor affine(Tensor x, const std::optional<Tensor>& weight, const std::optional<Tensor>& bias) {
  if (weight && bias && x.device().is_cpu()) {
    // With a mean of 0 and a variance of 1 this is one pass, as is its gradient.
    const auto flat = [&](const char* name, const Tensor& values) {
      return flatten(per_channel(name, values, x));
    };
    const auto filled = [&](int value) { return full({x.size(1)}, value, x.dtype(), x.device()); };
    return std::get<0>(batch_norm(x, filled(0), filled(1), flat("weight", *weight),
                                  flat("bias", *bias), false, 0, 0));
  }
  if (weight) x = x * per_channel("weight", *weight, x);
  return bias ? x + per_channel("bias", *bias, x) : x;
}

Tensor normalized(const Tensor& x, int64_t groups, int64_t channels_in_group, double epsilon,
                  const std::optional<Tensor>& weight, const std::optional<Tensor>& bias) {
  // The kernel takes a channel at a time, which does not suit a few elements.
  constexpr int64_t kFewestElements = 32;
  const int64_t elements = elements_from(x, 2);
  if (!weight || !bias || !is_on_host(x) || elements < kFewestElements) {
    return affine(standardized(x, groups, channels_in_group, epsilon), weight, bias);
  }
  const auto by_group = [&](const char* name, const Tensor& values) {
    return reshape(per_channel(name, values, x), {groups, channels_in_group});
  };
  const Tensor grouped = reshape(x, {x.size(0), groups, channels_in_group, elements});
  return reshape(
      normalize_groups(grouped, by_group("weight", *weight), by_group("bias", *bias), epsilon),
      x.shape());
}

Tensor images_of(const Tensor& x, const std::string& data_format) {
  check_rank_is("x", x.meta(), 4);
  OARLOCK_CHECK(data_format == "NCHW" || data_format == "NHWC", ValueError,
                "data_format must be NCHW or NHWC, got '", data_format, "'");
  return to_channels_first(x, data_format == "NHWC");
}

Tensor dropout_along(const Tensor& x, const Scalar& p, bool training, const IntArray& axes) {
  const double chance = value_or(p, 0.5);
  OARLOCK_CHECK(chance >= 0 && chance <= 1, ValueError, "p must be between 0 and 1, got ", p);
  return training && chance > 0 ? dropout(x, chance, axes) : subscript(x, "");
}

}  // namespace

Tensor group_norm(const Tensor& x, int num_groups, double epsilon,
                  const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                  const std::string& data_format) {
  const bool last = is_channels_last(data_format);
  const Tensor wide = features(x, last);
  const int64_t channels = equal_share(wide.size(1), "num_groups", num_groups);
  const Tensor out = normalized(wide, num_groups, channels, epsilon, weight, bias);
  return from_channels_first(with_dtype(out, x.dtype()), last);
}

Tensor instance_norm(const Tensor& x, const std::optional<Tensor>& running_mean,
                     const std::optional<Tensor>& running_var, const std::optional<Tensor>& weight,
                     const std::optional<Tensor>& bias, bool use_input_stats, double /*momentum*/,
                     double eps, const std::string& data_format) {
  const bool last = is_channels_last(data_format);
  Tensor out = features(x, last);
  if (use_input_stats) {
    OARLOCK_CHECK(!running_mean && !running_var, ValueError,
                  "running statistics are not updated; leave them out, or set use_input_stats to "
                  "false to normalise by them");
    out = normalized(out, out.size(1), 1, eps, weight, bias);
  } else {
    OARLOCK_CHECK(running_mean && running_var, ValueError,
                  "without use_input_stats, running_mean and running_var are needed");
    out = (out - per_channel("running_mean", *running_mean, out)) *
          rsqrt(per_channel("running_var", *running_var, out) + eps);
    out = affine(out, weight, bias);
  }
  return from_channels_first(with_dtype(out, x.dtype()), last);
}

std::tuple<Tensor, Tensor> rms_norm(const Tensor& input, const IntArray& normalized_shape,
                                    const std::optional<Tensor>& weight, const Scalar& eps) {
  const Shape& shape = input.shape();
  const size_t count = normalized_shape.size();
  OARLOCK_CHECK(count > 0 && count <= shape.size() &&
                    shapes_agree(Shape(shape.end() - count, shape.end()), normalized_shape),
                ValueError, "the shape ", shape, " does not end with ", normalized_shape);
  if (weight) check_shape_is("weight", weight->meta(), normalized_shape);
  if (weight && is_floating(weight->dtype()) && !input.device().is_cpu()) {
    const auto [out, factors] = fused_rms_norm(input, *weight, value_or(eps, 0));
    return {out, with_dtype(factors, input.dtype())};
  }
  IntArray axes;
  for (size_t axis = shape.size() - count; axis < shape.size(); ++axis) axes.push_back(axis);
  Tensor out = widened(input, input.dtype());
  const Tensor factors = rsqrt(mean(square(out), axes, true) + value_or(eps, 0));
  out = out * factors;
  if (weight) out = out * with_dtype(*weight, out.dtype());
  return {with_dtype(out, input.dtype()), with_dtype(flatten(factors), input.dtype())};
}

Tensor local_response_norm(const Tensor& x, int size, const Scalar& alpha, const Scalar& beta,
                           const Scalar& k, const std::string& data_format) {
  check_rank_at_least("x", x.meta(), 3);
  OARLOCK_CHECK(size > 0, ValueError, "size must be positive, got ", size);
  const bool last = is_channels_last(data_format);
  const Tensor wide = features(x, last);
  const Tensor planes = reshape(square(wide), {x.size(0), 1, wide.size(1), elements_from(wide, 2)});
  const Tensor padded = pad(planes, {0, 0, 0, 0, size / 2, (size - 1) / 2, 0, 0});
  const Tensor energy = reshape(avg_pool2d(padded, {size, 1}, {1}), wide.shape());
  const Tensor base = energy * value_or(alpha, 1) + value_or(k, 1);
  return from_channels_first(with_dtype(wide / pow(base, number(beta, base)), x.dtype()), last);
}

Tensor pixel_shuffle(const Tensor& x, int upscale_factor, const std::string& data_format) {
  const Tensor images = images_of(x, data_format);
  const int64_t factor = upscale_factor;
  OARLOCK_CHECK(factor > 0, ValueError, "upscale_factor must be positive, got ", factor);
  const int64_t channels = equal_share(images.size(1), "upscale_factor squared", factor * factor);
  const int64_t batch = images.size(0), height = images.size(2), width = images.size(3);
  const Tensor blocks = reshape(images, {batch, channels, factor, factor, height, width});
  const Shape shape{batch, channels, multiply_dims(height, factor), multiply_dims(width, factor)};
  return from_channels_first(reshape(transpose(blocks, {0, 1, 4, 2, 5, 3}), shape),
                             data_format == "NHWC");
}

Tensor pixel_unshuffle(const Tensor& x, int downscale_factor, const std::string& data_format) {
  const Tensor images = images_of(x, data_format);
  const int64_t factor = downscale_factor;
  const int64_t batch = images.size(0), channels = images.size(1);
  const int64_t height = equal_share(images.size(2), "downscale_factor", factor);
  const int64_t width = equal_share(images.size(3), "downscale_factor", factor);
  const Tensor blocks = reshape(images, {batch, channels, height, factor, width, factor});
  const Shape shape{batch, multiply_dims(channels, factor * factor), height, width};
  return from_channels_first(reshape(transpose(blocks, {0, 1, 3, 5, 2, 4}), shape),
                             data_format == "NHWC");
}

Tensor channel_shuffle(const Tensor& x, int groups, const std::string& data_format) {
  const Tensor images = images_of(x, data_format);
  const int64_t run = equal_share(images.size(1), "groups", groups);
  const Tensor runs = reshape(images, {x.size(0), groups, run, images.size(2), images.size(3)});
  return from_channels_first(reshape(transpose(runs, {0, 2, 1, 3, 4}), images.shape()),
                             data_format == "NHWC");
}

Tensor dropout1d(const Tensor& input, const Scalar& p, bool training, bool inplace) {
  OARLOCK_CHECK(input.rank() == 2 || input.rank() == 3, ValueError,
                "input must have 2 or 3 axes, got the shape ", input.shape());
  OARLOCK_CHECK(!inplace, ValueError, "inplace is not supported; use dropout with an axis");
  return dropout_along(input, p, training, input.rank() == 2 ? IntArray{0} : IntArray{0, 1});
}

Tensor dropout3d(const Tensor& x, const Scalar& p, bool training, const std::string& data_format) {
  check_rank_is("x", x.meta(), 5);
  OARLOCK_CHECK(data_format == "NCDHW" || data_format == "NDHWC", ValueError,
                "data_format must be NCDHW or NDHWC, got '", data_format, "'");
  return dropout_along(x, p, training, {0, data_format == "NCDHW" ? 1 : 4});
}

}  // namespace oarlock::composite
