// Activations that draw random numbers.
#include <cmath>
#include <limits>

#include "cc/composite/values.h"

namespace oarlock::composite {
namespace {

// The limit of selu for very negative inputs.
constexpr double kSaturation = -1.0507009873554805 * 1.6732632423543772;

// There is a draw for each element of `draws`, a shape that broadcasts to that of `x`.
Tensor saturated(const Tensor& x, const Shape& draws, const Scalar& p, bool training) {
  const double chance = value_or(p, 0.5);
  OARLOCK_CHECK(chance >= 0 && chance <= 1, ValueError, "p must be between 0 and 1, got ", p);
  if (!training || chance == 0) return subscript(x, "");
  const double gain =
      chance == 1 ? 0 : 1 / std::sqrt((1 - chance) * (1 + chance * kSaturation * kSaturation));
  const Tensor is_dropped = uniform(draws, DType::FLOAT32, 0, 1, 0, x.device()) < chance;
  Tensor out = replaced(x, is_dropped, kSaturation);
  return scale_(out, gain, -gain * kSaturation * chance);
}

}  // namespace

Tensor alpha_dropout(const Tensor& x, const Scalar& p, bool training) {
  return saturated(x, x.shape(), p, training);
}

Tensor feature_alpha_dropout(const Tensor& x, const Scalar& p, bool training) {
  check_rank_at_least("x", x.meta(), 2);
  Shape draws(x.rank(), 1);
  draws[0] = x.size(0);
  draws[1] = x.size(1);
  return saturated(x, draws, p, training);
}

Tensor rrelu(const Tensor& x, const Scalar& lower, const Scalar& upper, bool training) {
  const double least = value_or(lower, 0), most = value_or(upper, 1);
  OARLOCK_CHECK(least >= 0 && least <= most && most <= 1, ValueError,
                "expected 0 <= lower <= upper <= 1, got ", lower, " and ", upper);
  if (!training || least == most) return leaky_relu(x, (least + most) / 2);
  return x * replaced(uniform(x.shape(), x.dtype(), least, most, 0, x.device()), x > 0, 1);
}

Tensor gumbel_softmax(const Tensor& x, const Scalar& temperature, bool hard, int axis) {
  const double heat = value_or(temperature, 1);
  OARLOCK_CHECK(heat > 0, ValueError, "temperature must be positive, got ", temperature);
  const Tensor logits = widened(x, x.dtype());
  const Tensor draws = uniform(x.shape(), logits.dtype(), 0, 1, 0, x.device());
  const Tensor noise = -log(-log(clip(draws, std::numeric_limits<float>::min())));
  const Tensor soft = softmax((logits + noise) * (1 / heat), axis);
  if (!hard || x.rank() == 0 || x.numel() == 0) return with_dtype(soft, x.dtype());
  const Tensor winners = argmax(soft, {axis}, true);
  const Tensor chosen = put_along_axis(full_like(noise, 0), winners, number(1, noise), axis);
  return with_dtype(chosen + (soft - held_constant(soft)), x.dtype());
}

}  // namespace oarlock::composite
