// Draws that take a varying number of random bits.
#include <algorithm>
#include <cmath>
#include <random>

#include "cc/core/random.h"
#include "cc/kernels/cpu/common/one_by_one.h"

namespace oarlock::cpu {
namespace {

// Above this mean or count, differences of log-factorials lose their digits.
constexpr double kLargeCount = 1e9;
// From this mean on, a binomial draw is quicker by rejection.
constexpr double kLongestSearch = 30;

// Each element has a stream of its own, so it does not matter which thread draws it.
class ElementBits {
 public:
  using result_type = uint64_t;

  ElementBits(const RandomStream& stream, int64_t element) : stream_(stream.bits(element), 0) {}
  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return UINT64_MAX; }
  uint64_t operator()() { return stream_.bits(position_++); }
  double uniform() { return stream_.uniform(position_++); }

 private:
  RandomStream stream_;
  uint64_t position_ = 0;
};

void check_size(const char* name, double value) {
  OARLOCK_CHECK(value >= 0 && std::isfinite(value), ValueError, name,
                " must be finite and not negative, got ", value);
}

double draw_gamma(double shape, ElementBits& bits) {
  return std::gamma_distribution<double>(shape)(bits);
}

double draw_poisson(double mean, ElementBits& bits) {
  if (mean == 0) return 0;
  if (mean <= kLargeCount) return std::poisson_distribution<int64_t>(mean)(bits);
  const double z = std::normal_distribution<double>()(bits);
  return std::round(mean + z * std::sqrt(mean) + (z * z - 1) / 6);  // The last term is the skew.
}

// The next two take a chance of at most a half. This one takes a step for each success.
int64_t binomial_by_search(int64_t trials, double chance, ElementBits& bits) {
  const double odds = chance / (1 - chance), of_none = std::exp(trials * std::log1p(-chance));
  // Rounding may leave the chances a little short of the draw, which is then made again.
  while (true) {
    double rest = bits.uniform(), share = of_none;
    for (int64_t k = 0; share > 0; ++k) {
      if ((rest -= share) < 0) return k;
      share *= odds * (trials - k) / (k + 1);
    }
  }
}

// Hoermann's transformed rejection with a squeeze (BTRS), for a mean of at least 10.
int64_t binomial_by_rejection(int64_t trials, double chance, ElementBits& bits) {
  const double mean = trials * chance, deviation = std::sqrt(mean * (1 - chance));
  const double b = 1.15 + 2.53 * deviation, a = -0.0873 + 0.0248 * b + 0.01 * chance;
  const auto log_weight = [=](double k) {
    int sign;  // Without it, threads would all write to one global.
    return k * std::log(chance / (1 - chance)) - lgamma_r(k + 1, &sign) -
           lgamma_r(trials - k + 1, &sign);
  };
  while (true) {
    const double place = bits.uniform() - 0.5, height = bits.uniform();
    const double margin = 0.5 - std::abs(place);
    const double k = std::floor((2 * a / margin + b) * place + mean + 0.5);
    if (k < 0 || k > trials) continue;
    if (margin >= 0.07 && height <= 0.92 - 4.2 / b) return k;
    const double scaled = height * (2.83 + 5.1 / b) * deviation / (a / (margin * margin) + b);
    if (std::log(scaled) <= log_weight(k) - log_weight(std::floor(mean + chance))) return k;
  }
}

// A trial succeeds if its uniform number is below `chance`. The median of those numbers, which has
// a beta distribution, settles half of the trials.
int64_t draw_binomial(int64_t trials, double chance, ElementBits& bits) {
  int64_t successes = 0;
  while (trials > kLargeCount && chance > 0 && chance < 1) {
    const int64_t half = trials / 2;
    const double below = draw_gamma(half, bits);
    const double median = below / (below + draw_gamma(trials + 1 - half, bits));
    if (median < chance) {
      successes += half;
      trials -= half;
      chance = (chance - median) / (1 - median);
    } else {
      trials = half - 1;
      chance /= median;
    }
  }
  if (chance == 0 || chance == 1) return successes + (chance == 1 ? trials : 0);
  const double rarer = std::min(chance, 1 - chance);
  const auto draw = trials * rarer < kLongestSearch ? binomial_by_search : binomial_by_rejection;
  const int64_t count = draw(trials, rarer, bits);
  return successes + (rarer == chance ? count : trials - count);
}

}  // namespace

void poisson(const Tensor& x, Tensor* out) {
  const auto draw = [stream = next_random_stream()](int64_t element, double mean) {
    check_size("the means", mean);
    ElementBits bits(stream, element);
    return draw_poisson(mean, bits);
  };
  one_by_one<double>(*out, draw, x);
}

void standard_gamma(const Tensor& x, Tensor* out) {
  // Draws of a small shape underflow, and callers take their logarithms.
  const double least = std::ldexp(1.0, 2 - traits_of(x.dtype()).max_exponent);
  const auto draw = [least, stream = next_random_stream()](int64_t element, double shape) {
    check_size("the shapes", shape);
    ElementBits bits(stream, element);
    return std::max(shape == 0 ? 0 : draw_gamma(shape, bits), least);
  };
  one_by_one<double>(*out, draw, x);
}

void binomial(const Tensor& count, const Tensor& prob, Tensor* out) {
  const auto draw = [stream = next_random_stream()](int64_t element, double trials, double chance) {
    OARLOCK_CHECK(trials >= 0 && trials < 0x1p53 && trials == std::floor(trials), ValueError,
                  "counts must be whole, not negative and below 2 ** 53, got ", trials);
    OARLOCK_CHECK(chance >= 0 && chance <= 1, ValueError,
                  "probabilities must be between 0 and 1, got ", chance);
    ElementBits bits(stream, element);
    return draw_binomial(static_cast<int64_t>(trials), chance, bits);
  };
  one_by_one<double>(*out, draw, count, prob);
}

void uniform_from_seeds(const Tensor& seeds, Tensor* out) {
  one_by_one<int64_t>(
      *out, [](int64_t, int64_t seed) { return RandomStream(seed, 0).uniform(0); }, seeds);
}

}  // namespace oarlock::cpu
