#include "cc/kernels/cpu/simd/normalization_rows.h"

#include <cmath>

#include "cc/kernels/cpu/simd/moments.h"
#include "cc/kernels/cpu/simd/vector_math.h"

namespace oarlock::cpu {
namespace {

// It may miss a NaN, which the sum of exponentials then finds.
template <class T>
Vec<T> peak_of(const T* x, int64_t length) {
  return xsimd::reduce_max(fold_vectors<T>(
      0, length, -kInfinity<T>, [&](auto at) { return at.load(x); },
      [](auto a, auto b) { return xsimd::max(a, b); }));
}

}  // namespace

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
[[gnu::flatten]] void softmax_columns(T* x, int64_t rows, int64_t columns) {
  using V = Vec<T>;
  const V zero(T{0}), blocked(-kInfinity<T>);
  for_vectors<T>(columns, [&](auto at) {
    V peak = blocked;
    for (int64_t row = 0; row < rows; ++row) peak = xsimd::max(peak, at.load(x + row * columns));
    peak = select(peak == blocked, zero, peak);
    const V total = sum_terms<T>(rows, [&](int64_t row) {
      const V term = exp_of_nonpositive(at.load(x + row * columns) - peak);
      at.store(x + row * columns, term);
      return term;
    });
    const V share = select(total == zero, zero, V(T{1}) / total);
    for (T* row = x; row < x + rows * columns; row += columns) at.store(row, at.load(row) * share);
  });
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
[[gnu::flatten]] void group_norm_row(const T* x, const T* weight, const T* bias, double epsilon,
                                     int64_t channels, int64_t length, T* out) {
  const Standardizer<T> standardize(x, channels * length, epsilon);
  for (int64_t channel = 0; channel < channels; ++channel, x += length, out += length) {
    const Vec<T> factor(weight[channel]), offset(bias[channel]);
    for_vectors<T>(length,
                   [&](auto at) { at.store(out, fma(standardize(at.load(x)), factor, offset)); });
  }
}

#define OARLOCK_INSTANTIATE(T)                                                                    \
  template void softmax_row<kIsa>(const T*, int64_t, T*);                                         \
  template void softmax_columns<kIsa>(T*, int64_t, int64_t);                                      \
  template void log_softmax_row<kIsa>(const T*, int64_t, T*);                                     \
  template void group_norm_row<kIsa>(const T*, const T*, const T*, double, int64_t, int64_t, T*); \
  template void layer_norm_row<kIsa>(const T*, const T*, const T*, const T*, double, int64_t, T*);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)

}  // namespace oarlock::cpu
