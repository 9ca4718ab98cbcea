// The logarithm of the gamma function and its derivative, worked out in float64.
#include <array>
#include <cmath>
#include <numbers>

#include "cc/composite/common.h"

namespace oarlock::composite {
namespace {

constexpr double kPi = std::numbers::pi;
// From this argument on, the asymptotic series below are exact to rounding.
constexpr int kShift = 12;
// The Bernoulli numbers B2, B4, ..., B12.
constexpr std::array kBernoulli = {1.0 / 6,   -1.0 / 30, 1.0 / 42,
                                   -1.0 / 30, 5.0 / 66,  -691.0 / 2730};

// An argument moved to where the series hold: to 1 - x if it is negative, and then up by kShift.
struct Moved {
  explicit Moved(const Tensor& given)
      : x(with_dtype(given, DType::FLOAT64)),
        is_negative(x < 0.0),
        mirrored(where(is_negative, 1.0 - x, x)),
        shifted(mirrored + double{kShift}),
        angle(where(is_negative, x - round(x), number(0.25, x)) * kPi) {}

  // The sum over n = 2, 4, ... of Bn / (divisor(n) * shifted ** n).
  template <class Divisor>
  Tensor series(Divisor divisor) const {
    const Tensor step = square(reciprocal(shifted));
    Tensor total = number(0, x);
    for (int term = kBernoulli.size(); term > 0; --term) {
      total = (total + kBernoulli[term - 1] / divisor(2 * term)) * step;
    }
    return total;
  }

  Tensor x, is_negative, mirrored, shifted;
  Tensor angle;  // pi * x less whole half turns, and harmless where x is not negative.
};

}  // namespace

Tensor lgamma(const Tensor& x) {
  const Moved at(x);
  const Tensor& z = at.shifted;
  Tensor value = (z + -0.5) * log(z) - z + std::log(2 * kPi) / 2 +
                 z * at.series([](int n) { return n * (n - 1); });
  for (double step = 0; step < kShift; ++step) value = value - log(at.mirrored + step);
  value = where(at.is_negative, std::log(kPi) - log(abs(sin(at.angle))) - value, value);
  return with_dtype(replaced(value, isinf(x), INFINITY), floating_type(x.dtype()));
}

Tensor digamma(const Tensor& x) {
  const Moved at(x);
  const Tensor& z = at.shifted;
  Tensor value = log(z) - reciprocal(z) * 0.5 - at.series([](int n) { return n; });
  // Adding 0 would lose the sign of -0.0, which chooses the side of the pole.
  for (double step = 1; step < kShift; ++step) value = value - reciprocal(at.mirrored + step);
  value = value - reciprocal(at.mirrored);
  value = where(at.is_negative, value - cos(at.angle) / sin(at.angle) * kPi, value);
  return with_dtype(replaced(value, equals(at.angle, 0), NAN), floating_type(x.dtype()));
}

}  // namespace oarlock::composite
