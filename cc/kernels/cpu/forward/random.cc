#include "cc/core/random.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/choose.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kDrawGrain = 1 << 14;

template <class T, class Draw>
void draw_each(const Tensor& out, Draw draw) {
  T* values = out.data<T>();
  parallel_for(out.numel(), kDrawGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) values[i] = static_cast<T>(draw(i));
  });
}

// Returns how many of the weights are positive.
int64_t check_weights(const double* weights, int64_t count) {
  int64_t positive = 0;
  for (int64_t i = 0; i < count; ++i) {
    OARLOCK_CHECK(weights[i] >= 0 && std::isfinite(weights[i]), ValueError,
                  "weights must be finite and not negative, got ", weights[i]);
    positive += weights[i] > 0;
  }
  return positive;
}

// The next two overwrite the weights, and draw from positions `first` and up.
void draw_with_replacement(const RandomStream& stream, int64_t first, double* weights,
                           int64_t choices, int64_t* drawn, int64_t count) {
  const double largest = *std::max_element(weights, weights + choices);
  double total = 0;
  for (int64_t i = 0; i < choices; ++i) weights[i] = total += weights[i] / largest;
  for (int64_t i = 0; i < count; ++i) {
    const double target = (1 - stream.uniform(first + i)) * total;
    drawn[i] = std::lower_bound(weights, weights + choices, target) - weights;
  }
}

// Each choice arrives after an exponential time whose rate is its weight; the first ones win.
void draw_without_replacement(const RandomStream& stream, int64_t first, double* weights,
                              int64_t choices, int64_t* drawn, int64_t count) {
  std::vector<int64_t> order;
  for (int64_t i = 0; i < choices; ++i) {
    if (weights[i] == 0) continue;
    weights[i] = std::log(-std::log1p(-stream.uniform(first + i))) - std::log(weights[i]);
    order.push_back(i);
  }
  std::partial_sort_copy(order.begin(), order.end(), drawn, drawn + count,
                         [=](int64_t a, int64_t b) { return weights[a] < weights[b]; });
}

}  // namespace

void uniform(double min, double max, int64_t seed, Tensor* out) {
  const RandomStream stream = seed == 0 ? next_random_stream() : RandomStream(seed, 0);
  visit_dtype<float, double>(out->dtype(), [&]<class T>() {
    // Rounding must not reach `max`.
    const T highest = std::nextafter(static_cast<T>(max), static_cast<T>(min));
    draw_each<T>(*out, [=](int64_t i) {
      return std::min(static_cast<T>(min + (max - min) * stream.uniform(i)), highest);
    });
  });
}

void gaussian(double mean, double deviation, Tensor* out) {
  const RandomStream stream = next_random_stream();
  const int64_t count = out->numel();
  visit_dtype<float, double>(out->dtype(), [&]<class T>() {
    T* values = out->data<T>();
    // The Box-Muller transform makes two at a time.
    parallel_for((count + 1) / 2, kDrawGrain / 8, [&](int64_t begin, int64_t end) {
      for (int64_t i = 2 * begin; i < 2 * end; i += 2) {
        const double radius = deviation * std::sqrt(-2 * std::log(1 - stream.uniform(i)));
        const auto angle = static_cast<T>(2 * std::numbers::pi * stream.uniform(i + 1));
        const T cosine = std::cos(angle);
        const T sine = std::sin(angle);
        values[i] = static_cast<T>(mean + radius * cosine);
        if (i + 1 < count) values[i + 1] = static_cast<T>(mean + radius * sine);
      }
    });
  });
}

void randint(const Scalar& low, const Scalar& high, Tensor* out) {
  const RandomStream stream = next_random_stream();
  const auto first = static_cast<uint64_t>(low.to<int64_t>());
  const uint64_t range = static_cast<uint64_t>(high.to<int64_t>()) - first;
  visit_dtype<int64_t, int32_t>(out->dtype(), [&]<class T>() {
    draw_each<T>(*out, [=](int64_t i) { return first + stream.below(range, i); });
  });
}

void randperm(const Scalar&, Tensor* out) {
  const RandomStream stream = next_random_stream();
  const Tensor shuffled = Tensor::empty(out->shape(), DType::INT64);
  int64_t* order = shuffled.data<int64_t>();
  for (int64_t i = 0; i < out->numel(); ++i) {
    order[i] = i;
    std::swap(order[i], order[stream.below(i + 1, i)]);
  }
  copy_into(*out, shuffled);
}

void bernoulli(const Tensor& x, Tensor* out) {
  const RandomStream stream = next_random_stream();
  const Tensor input = contiguous(x);
  visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    const T* chances = input.data<T>();
    draw_each<T>(*out, [=](int64_t i) {
      OARLOCK_CHECK(chances[i] >= 0 && chances[i] <= 1, ValueError,
                    "probabilities must be between 0 and 1, got ", chances[i]);
      return stream.uniform(i) < chances[i];
    });
  });
}

void multinomial(const Tensor& x, bool replacement, Tensor* out) {
  const RandomStream stream = next_random_stream();
  if (out->numel() == 0) return;
  const int64_t choices = x.shape().back();
  const int64_t count = out->shape().back();
  const Tensor scratch = Tensor::empty(x.shape(), DType::FLOAT64);
  copy_into(scratch, x);
  for (int64_t row = 0; row < out->numel() / count; ++row) {
    double* weights = scratch.data<double>() + row * choices;
    const int64_t positive = check_weights(weights, choices);
    OARLOCK_CHECK(positive >= (replacement ? 1 : count), ValueError, "cannot draw ", count,
                  " samples from row ", row, ", which has ", positive, " positive weights");
    const auto draw = replacement ? draw_with_replacement : draw_without_replacement;
    draw(stream, row * std::max(choices, count), weights, choices,
         out->data<int64_t>() + row * count, count);
  }
}

void dropout(const Tensor& x, double p, bool upscale, Tensor* out, Tensor* mask) {
  const RandomStream stream = next_random_stream();
  draw_each<bool>(*mask, [=](int64_t i) { return stream.uniform(i) >= p; });
  apply_dropout_mask(*mask, x, p, upscale, *out);
}

}  // namespace oarlock::cpu
