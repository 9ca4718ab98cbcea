#include "cc/kernels/cpu/simd/rows.h"

#include <cmath>

#include "cc/kernels/cpu/simd/moments.h"
#include "cc/kernels/cpu/simd/vector_math.h"

namespace oarlock::cpu {
namespace {

template <Reduction reduction, class T>
struct Reducer {
  static constexpr T identity() {
    using Limits = std::numeric_limits<T>;
    if (reduction == Reduction::kSum) return 0;
    if (reduction == Reduction::kProd || std::is_same_v<T, uint8_t>) {
      return reduction != Reduction::kMax;  // Bytes are bools.
    }
    if (reduction == Reduction::kMin) return Limits::has_infinity ? kInfinity<T> : Limits::max();
    return Limits::has_infinity ? -kInfinity<T> : Limits::min();
  }

  Vec<T> operator()(Vec<T> a, Vec<T> b) const {
    if constexpr (reduction == Reduction::kSum) return a + b;
    if constexpr (reduction == Reduction::kProd) return a * b;
    if constexpr (reduction == Reduction::kMax) return larger(a, b);
    if constexpr (reduction == Reduction::kMin) return smaller(a, b);
  }

  static T of_row(const T* row, int64_t length) {
    const auto load = [&](auto at) { return at.load(row); };
    if constexpr (reduction == Reduction::kSum && std::is_floating_point_v<T>) {
      return static_cast<T>(sum_vectors<T>(length, load));
    } else {
      T lanes[2 * kLanes<T>] = {};
      Vec<T> result = fold_vectors<T>(0, length, identity(), load, Reducer{});
      for (int64_t half = kLanes<T> / 2; half > 0; half /= 2) {
        result.store_unaligned(lanes);
        result = Reducer{}(result, Vec<T>::load_unaligned(lanes + half));
      }
      return result.first();
    }
  }

  [[gnu::flatten]] static void each_row(const void* x, int64_t rows, int64_t columns,
                                        int64_t stride, void* out) {
    for (int64_t r = 0; r < rows; ++r) {
      static_cast<T*>(out)[r] = of_row(static_cast<const T*>(x) + r * stride, columns);
    }
  }

  // Four rows at a time: fewer passes over the results, and a shorter chain of rounding errors.
  [[gnu::flatten]] static void each_column(const void* x, int64_t rows, int64_t columns,
                                           int64_t stride, void* out) {
    const Reducer combine;
    const T* row = static_cast<const T*>(x);
    T* results = static_cast<T*>(out);
    std::memcpy(results, row, columns * sizeof(T));
    for (--rows, row += stride; rows >= 4; rows -= 4, row += 4 * stride) {
      for_vectors<T>(columns, [&](auto at) {
        const Vec<T> upper = combine(at.load(row), at.load(row + stride));
        const Vec<T> lower = combine(at.load(row + 2 * stride), at.load(row + 3 * stride));
        at.store(results, combine(at.load(results), combine(upper, lower)));
      });
    }
    for (; rows > 0; --rows, row += stride) {
      for_vectors<T>(columns,
                     [&](auto at) { at.store(results, combine(at.load(results), at.load(row))); });
    }
  }

  static ReduceLoops loops() { return {&each_row, &each_column}; }
};

// It may miss a NaN, which the sum of exponentials then finds.
template <class T>
Vec<T> peak_of(const T* x, int64_t length) {
  return xsimd::reduce_max(fold_vectors<T>(
      0, length, -kInfinity<T>, [&](auto at) { return at.load(x); },
      [](auto a, auto b) { return xsimd::max(a, b); }));
}

}  // namespace

template <Isa isa, Reduction reduction>
ReduceLoops compiled_reduction(DType dtype) {
  if (dtype == DType::FLOAT32) return Reducer<reduction, float>::loops();
  if (dtype == DType::FLOAT64) return Reducer<reduction, double>::loops();
  if (dtype == DType::INT64) return Reducer<reduction, int64_t>::loops();
  if constexpr (reduction == Reduction::kMax || reduction == Reduction::kMin) {
    if (dtype == DType::INT32) return Reducer<reduction, int32_t>::loops();
    if (dtype == DType::BOOL) return Reducer<reduction, uint8_t>::loops();
  }
  return {};
}

template <Isa isa, class T>
[[gnu::flatten]] void softmax_row(const T* x, int64_t length, T* out) {
  const Vec<T> peak = peak_of(x, length);
  const double total = sum_vectors<T, 1>(length, [&](auto at) {
    const Vec<T> term = exp_of_nonpositive(at.load(x) - peak);
    at.store(out, term);
    return term;
  });
  const Vec<T> share(static_cast<T>(1 / total));
  for_vectors<T>(length, [&](auto at) { at.store(out, at.load(out) * share); });
}

template <Isa isa, class T>
[[gnu::flatten]] void log_softmax_row(const T* x, int64_t length, T* out) {
  const Vec<T> peak = peak_of(x, length);
  const double total =
      sum_vectors<T, 1>(length, [&](auto at) { return exp_of_nonpositive(at.load(x) - peak); });
  const Vec<T> log_total(std::log(static_cast<T>(total)));
  for_vectors<T>(length, [&](auto at) { at.store(out, at.load(x) - peak - log_total); });
}

template <Isa isa, class T>
[[gnu::flatten]] void layer_norm_row(const T* x, const T* residual, const T* weight, const T* bias,
                                     double epsilon, int64_t length, T* out) {
  if (residual != nullptr) {
    for_vectors<T>(length, [&](auto at) { at.store(out, at.load(x) + at.load(residual)); });
    x = out;
  }
  const Standardizer<T> standardize(x, length, epsilon);
  for_vectors<T>(length, [&](auto at) {
    Vec<T> value = standardize(at.load(x));
    if (weight != nullptr) value *= at.load(weight);
    if (bias != nullptr) value += at.load(bias);
    at.store(out, value);
  });
}

template <Isa isa, class T>
[[gnu::flatten]] void momentum_row(const MomentumStep& step, T* param, const T* slope, T* velocity,
                                   int64_t length) {
  using V = Vec<T>;
  const V rate = constant<V>(step.learning_rate);
  const V momentum = constant<V>(step.momentum);
  const V decay = constant<V>(step.weight_decay);
  const bool decays = step.weight_decay != 0;
  const bool nesterov = step.nesterov;
  for_vectors<T>(length, [&](auto at) {
    const V value = at.load(param);
    V direction = decays ? fma(value, decay, at.load(slope)) : at.load(slope);
    if (velocity != nullptr) {
      const V moving = fma(at.load(velocity), momentum, direction);
      at.store(velocity, moving);
      direction = nesterov ? fma(moving, momentum, direction) : moving;
    }
    at.store(param, fnma(direction, rate, value));
  });
}

template <Isa isa, class T>
[[gnu::flatten]] void adam_row(const AdamStep& step, T* param, const T* slope, T* moment1,
                               T* moment2, int64_t length) {
  using V = Vec<T>;
  const V step_size = constant<V>(step.step_size);
  const V correction = constant<V>(1 / step.second_correction);
  const V beta1 = constant<V>(step.beta1);
  const V beta2 = constant<V>(step.beta2);
  const V fresh1 = constant<V>(1 - step.beta1);
  const V fresh2 = constant<V>(1 - step.beta2);
  const V epsilon = constant<V>(step.epsilon);
  const V decay = constant<V>(step.weight_decay);
  const V shrink = constant<V>(step.shrink);
  const bool decays = step.weight_decay != 0;
  for_vectors<T>(length, [&](auto at) {
    const V value = at.load(param);
    const V direction = decays ? fma(value, decay, at.load(slope)) : at.load(slope);
    const V first = fma(at.load(moment1), beta1, direction * fresh1);
    const V second = fma(at.load(moment2), beta2, direction * direction * fresh2);
    at.store(moment1, first);
    at.store(moment2, second);
    at.store(param,
             fnma(first / fma(sqrt(second), correction, epsilon), step_size, value * shrink));
  });
}

template ReduceLoops compiled_reduction<kIsa, Reduction::kSum>(DType);
template ReduceLoops compiled_reduction<kIsa, Reduction::kProd>(DType);
template ReduceLoops compiled_reduction<kIsa, Reduction::kMax>(DType);
template ReduceLoops compiled_reduction<kIsa, Reduction::kMin>(DType);

#define OARLOCK_INSTANTIATE(T)                                                                     \
  template void softmax_row<kIsa>(const T*, int64_t, T*);                                          \
  template void log_softmax_row<kIsa>(const T*, int64_t, T*);                                      \
  template void layer_norm_row<kIsa>(const T*, const T*, const T*, const T*, double, int64_t, T*); \
  template void momentum_row<kIsa>(const MomentumStep&, T*, const T*, T*, int64_t);                \
  template void adam_row<kIsa>(const AdamStep&, T*, const T*, T*, T*, int64_t);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)

}  // namespace oarlock::cpu
