// In each formula, g is the gradient of the output.
#include "cc/kernels/cpu/backward/simd/gradient_loops.h"

#include "cc/kernels/cpu/simd/loop_builders.h"
#include "cc/kernels/cpu/simd/moments.h"
#include "cc/kernels/cpu/simd/vector_math.h"

namespace oarlock::cpu {
namespace {

template <class V, class Mask>
V zero_where(Mask mask, V x) {
  return select(mask, constant<V>(0), x);
}

}  // namespace

// 1 where x is the extremum `out`, which may be NaN, and 0 elsewhere.
OARLOCK_LOOP(GradLoop::matches) {
  return float_loop(
      dtype, []<class V>(V x, V out) { return zero_where((x != out) & (x == x), constant<V>(1)); });
}
// From the product of a group's elements other than zeros, and the count of its zeros.
OARLOCK_LOOP(GradLoop::product_of_others) {
  return float_loop(dtype, []<class V>(V x, V g, V product, V zeros) {
    const V zero = constant<V>(0);
    return g * select(x == zero, zero_where(zeros > constant<V>(1), product),
                      zero_where(zeros > zero, product / x));
  });
}
OARLOCK_LOOP(GradLoop::logsumexp) {
  return float_loop(dtype, [](auto x, auto out, auto g) { return g * vector_exp(x - out); });
}
OARLOCK_LOOP(GradLoop::variance) {
  return float_loop(dtype,
                    [](auto x, auto mean, auto g, auto factor) { return g * factor * (x - mean); });
}

template <Isa isa, class T>
[[gnu::flatten]] void softmax_grad_row(const T* out, const T* out_grad, int64_t length, T* x_grad) {
  const Vec<T> expected(static_cast<T>(
      sum_vectors<T>(length, [&](auto at) { return at.load(out) * at.load(out_grad); })));
  for_vectors<T>(length,
                 [&](auto at) { at.store(x_grad, at.load(out) * (at.load(out_grad) - expected)); });
}

template <Isa isa, class T>
[[gnu::flatten]] void softmax_grad_columns(const T* out, T* grad, int64_t rows, int64_t columns,
                                           T factor) {
  for_vectors<T>(columns, [&](auto at) {
    const Vec<T> expected = sum_terms<T>(rows, [&](int64_t row) {
      return at.load(out + row * columns) * at.load(grad + row * columns);
    });
    for (int64_t start = 0; start < rows * columns; start += columns) {
      at.store(grad + start, at.load(out + start) * (at.load(grad + start) - expected) * factor);
    }
  });
}

template <Isa isa, class T>
[[gnu::flatten]] void log_softmax_grad_row(const T* out, const T* out_grad, int64_t length,
                                           T* x_grad) {
  const Vec<T> total(
      static_cast<T>(sum_vectors<T>(length, [&](auto at) { return at.load(out_grad); })));
  for_vectors<T>(length, [&](auto at) {
    at.store(x_grad, fnma(exp_of_nonpositive(at.load(out)), total, at.load(out_grad)));
  });
}

template <Isa isa, class T>
[[gnu::flatten]] void layer_norm_grad_row(const T* x, const T* weight, const T* out_grad,
                                          double epsilon, int64_t length, T* x_grad, T* weight_grad,
                                          T* bias_grad) {
  const Standardizer<T> standardize(x, length, epsilon);
  for_vectors<T>(length, [&](auto at) {
    const Vec<T> g = at.load(out_grad);
    if (bias_grad != nullptr) at.store(bias_grad, at.load(bias_grad) + g);
    if (weight_grad == nullptr) return;
    at.store(weight_grad, fma(g, standardize(at.load(x)), at.load(weight_grad)));
  });
  if (x_grad == nullptr) return;

  const auto weighted = [&](auto at) {
    return weight != nullptr ? at.load(out_grad) * at.load(weight) : at.load(out_grad);
  };
  const auto average = [&](auto term) {
    return Vec<T>(static_cast<T>(sum_vectors<T, 2>(length, term) / static_cast<double>(length)));
  };
  const Vec<T> shift = average(weighted);
  const Vec<T> tilt = average([&](auto at) { return weighted(at) * standardize(at.load(x)); });
  for_vectors<T>(length, [&](auto at) {
    const Vec<T> centred = fnma(standardize(at.load(x)), tilt, weighted(at) - shift);
    at.store(x_grad, centred * standardize.inverse_deviation);
  });
}

template <Isa isa, class T>
[[gnu::flatten]] void group_norm_grad_row(const T* x, const T* weight, const T* out_grad,
                                          double epsilon, int64_t channels, int64_t length,
                                          T* x_grad, T* weight_grad, T* bias_grad) {
  const Standardizer<T> standardize(x, channels * length, epsilon);
  double total = 0, total_of_products = 0;
  for (int64_t channel = 0; channel < channels; ++channel) {
    const T *values = x + channel * length, *g = out_grad + channel * length;
    const double sum = sum_vectors<T, 2>(length, [&](auto at) { return at.load(g); });
    const double products = sum_vectors<T, 2>(
        length, [&](auto at) { return at.load(g) * standardize(at.load(values)); });
    bias_grad[channel] = static_cast<T>(sum);
    weight_grad[channel] = static_cast<T>(products);
    total += sum * weight[channel];
    total_of_products += products * weight[channel];
  }
  if (x_grad == nullptr) return;

  const auto count = static_cast<double>(channels * length);
  const Vec<T> shift(static_cast<T>(total / count)),
      tilt(static_cast<T>(total_of_products / count));
  for (int64_t start = 0; start < channels * length; start += length) {
    const Vec<T> factor(*weight++);
    for_vectors<T>(length, [&](auto at) {
      const Vec<T> moved = at.load(out_grad + start) * factor - shift;
      const Vec<T> centred = fnma(standardize(at.load(x + start)), tilt, moved);
      at.store(x_grad + start, centred * standardize.inverse_deviation);
    });
  }
}

#define OARLOCK_INSTANTIATE(T)                                                                    \
  template void softmax_grad_row<kIsa>(const T*, const T*, int64_t, T*);                          \
  template void softmax_grad_columns<kIsa>(const T*, T*, int64_t, int64_t, T);                    \
  template void log_softmax_grad_row<kIsa>(const T*, const T*, int64_t, T*);                      \
  template void group_norm_grad_row<kIsa>(const T*, const T*, const T*, double, int64_t, int64_t, \
                                          T*, T*, T*);                                            \
  template void layer_norm_grad_row<kIsa>(const T*, const T*, const T*, double, int64_t, T*, T*,  \
                                          T*);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)

}  // namespace oarlock::cpu
