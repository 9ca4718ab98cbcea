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

#define OARLOCK_INSTANTIATE(T)                                \
  template void softmax_row<kIsa>(const T*, int64_t, T*);     \
  template void log_softmax_row<kIsa>(const T*, int64_t, T*); \
  template void layer_norm_row<kIsa>(const T*, const T*, const T*, const T*, double, int64_t, T*);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)

}  // namespace oarlock::cpu
