#include "cc/core/random.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>
#include <span>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/choose.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kDrawGrain = 1 << 14;
constexpr int64_t kDrawsAtOnce = 512;

template <class Op, class T>
void run_span(std::initializer_list<const void*> inputs, T* out, int64_t count) {
  span_loop<Op>(dtype_of<T>)(inputs.begin(), /*repeated=*/0, out, count);
}

template <class T, class Draw>
void draw_each(const Tensor& out, Draw draw) {
  parallel_for(out.numel(), kDrawGrain, [&](int64_t begin, int64_t end) {
    Window<T> window(out);
    for_each_stretch_of(begin, end, [&](int64_t start, int64_t length) {
      T* values = window.write(start, length);
      for (int64_t i = 0; i < length; ++i) values[i] = static_cast<T>(draw(start + i));
    });
  });
}

// The value of `dtype` next below what `max` rounds to, unless `min` rounds to that too.
double highest_draw(double min, double max, DType dtype) {
  const auto rounded = [=](double value) {
    return item_of(scalar_tensor(value, dtype)).to<double>();
  };
  const DTypeTraits& traits = traits_of(dtype);
  const double top = rounded(max);
  const double below = std::nextafter(top, -INFINITY);
  const int exponent = std::max(std::ilogb(below), 2 - traits.max_exponent);
  return std::max(top - std::ldexp(1.0, exponent + 1 - traits.digits), rounded(min));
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
  double draws[kDrawsAtOnce];
  for (int64_t start = 0; start < choices; start += kDrawsAtOnce) {
    const int64_t length = std::min(kDrawsAtOnce, choices - start);
    for (int64_t i = 0; i < length; ++i) draws[i] = stream.uniform(first + start + i);
    run_span<Loop::log_arrival>({draws, weights + start}, weights + start, length);
  }
  const auto places = std::views::iota(int64_t{0}, choices);
  std::ranges::partial_sort_copy(places, std::span(drawn, count),
                                 [=](int64_t a, int64_t b) { return weights[a] < weights[b]; });
}

}  // namespace

void uniform(double min, double max, int64_t seed, Tensor* out) {
  const RandomStream stream = seed == 0 ? next_random_stream() : RandomStream(seed, 0);
  visit_compute_float(out->dtype(), [&]<class T>() {
    // Rounding must not reach `max`.
    const T highest = static_cast<T>(highest_draw(min, max, out->dtype()));
    draw_each<T>(*out, [=](int64_t i) {
      return std::min(static_cast<T>(min + (max - min) * stream.uniform(i)), highest);
    });
  });
}

void gaussian(double mean, double deviation, Tensor* out) {
  const RandomStream stream = next_random_stream();
  const int64_t count = out->numel();
  visit_compute_float(out->dtype(), [&]<class T>() {
    // The Box-Muller transform makes two at a time.
    parallel_for((count + 1) / 2, kDrawGrain / 8, [&](int64_t begin, int64_t end) {
      Window<T> window(*out);
      double radii[kDrawsAtOnce];
      T angles[kDrawsAtOnce], cosines[kDrawsAtOnce], sines[kDrawsAtOnce];
      for (int64_t first = begin; first < end; first += kDrawsAtOnce) {
        const int64_t pairs = std::min(kDrawsAtOnce, end - first);
        for (int64_t i = 0; i < pairs; ++i) {
          radii[i] = stream.uniform(2 * (first + i));
          angles[i] = static_cast<T>(2 * std::numbers::pi * stream.uniform(2 * (first + i) + 1));
        }
        run_span<Loop::gaussian_radius>({radii}, radii, pairs);
        run_span<Loop::cos>({angles}, cosines, pairs);
        run_span<Loop::sin>({angles}, sines, pairs);
        const int64_t length = std::min(2 * pairs, count - 2 * first);
        T* values = window.write(2 * first, length);
        for (int64_t i = 0; i < pairs; ++i) {
          const double radius = deviation * radii[i];
          values[2 * i] = static_cast<T>(mean + radius * cosines[i]);
          if (2 * i + 1 < length) values[2 * i + 1] = static_cast<T>(mean + radius * sines[i]);
        }
      }
    });
  });
}

void randint(const Scalar& low, const Scalar& high, Tensor* out) {
  const RandomStream stream = next_random_stream();
  const auto first = static_cast<uint64_t>(low.to<int64_t>());
  const uint64_t range = static_cast<uint64_t>(high.to<int64_t>()) - first;
  draw_each<int64_t>(*out, [=](int64_t i) { return first + stream.below(range, i); });
}

void randperm(const Scalar&, Tensor* out) {
  const RandomStream stream = next_random_stream();
  draw_each<int64_t>(*out, [](int64_t i) { return i; });
  visit_word(out->dtype(), [&]<class Word>() {
    Word* order = words<Word>(*out);
    for (int64_t i = 0; i < out->numel(); ++i) std::swap(order[i], order[stream.below(i + 1, i)]);
  });
}

void bernoulli(const Tensor& x, Tensor* out) {
  const RandomStream stream = next_random_stream();
  const Tensor input = contiguous(x);
  visit_floating(x.dtype(), [&]<class T>() {
    const T* chances = input.data<T>();
    draw_each<ComputeType<T>>(*out, [=](int64_t i) {
      const auto chance = convert_element<ComputeType<T>>(chances[i]);
      OARLOCK_CHECK(chance >= 0 && chance <= 1, ValueError,
                    "probabilities must be between 0 and 1, got ", chance);
      return stream.uniform(i) < chance;
    });
  });
}

void multinomial(const Tensor& x, bool replacement, Tensor* out) {
  const RandomStream stream = next_random_stream();
  if (out->numel() == 0) return;
  const int64_t choices = x.shape().back();
  const int64_t count = out->shape().back();
  const auto draw = replacement ? draw_with_replacement : draw_without_replacement;
  parallel_for(
      out->numel() / count, kDrawGrain / (choices + count), [&](int64_t begin, int64_t end) {
        const Tensor scratch = Tensor::empty({choices}, DType::FLOAT64);
        for (int64_t row = begin; row < end; ++row) {
          copy_into(scratch, x.rank() == 1 ? x : slice_at(x, 0, row));
          double* weights = scratch.data<double>();
          const int64_t positive = check_weights(weights, choices);
          OARLOCK_CHECK(positive >= (replacement ? 1 : count), ValueError, "cannot draw ", count,
                        " samples from row ", row, ", which has ", positive, " positive weights");
          draw(stream, row * std::max(choices, count), weights, choices,
               out->data<int64_t>() + row * count, count);
        }
      });
}

void dropout(const Tensor& x, double p, bool upscale, Tensor* out, Tensor* mask) {
  const RandomStream stream = next_random_stream();
  draw_each<bool>(*mask, [=](int64_t i) { return stream.uniform(i) >= p; });
  apply_dropout_mask(*mask, x, p, upscale, *out);
}

}  // namespace oarlock::cpu
