// In each formula, g is the gradient of the output.
#include "cc/kernels/cpu/backward/simd/gradient_loops.h"

#include <cmath>
#include <numbers>

#include "cc/kernels/cpu/simd/loop_builders.h"
#include "cc/kernels/cpu/simd/moments.h"
#include "cc/kernels/cpu/simd/vector_math.h"

namespace oarlock::cpu {
namespace {

template <class V, class Mask>
V zero_where(Mask mask, V x) {
  return select(mask, constant<V>(0), x);
}

template <class V>
V one_minus(V x) {
  return constant<V>(1) - x;
}

}  // namespace

OARLOCK_LOOP(GradLoop::divide_y) {
  return float_loop(dtype, [](auto x, auto y, auto g) { return -g * (x / y / y); });
}
OARLOCK_LOOP(GradLoop::remainder_y) {
  return element_loop(dtype, Floats{}, [](auto x, auto y, auto g) {
    const auto rest = std::fmod(x, y);
    return -g * (std::round((x - rest) / y) - (rest != 0 && (rest < 0) != (y < 0)));
  });
}
// These two take a power of x that the forward loop has made: x^(y - 1), and x^y.
OARLOCK_LOOP(GradLoop::pow_x) {
  return float_loop(dtype, []<class V>(V power, V y, V g) {
    return zero_where(y == constant<V>(0), g * (y * power));
  });
}
OARLOCK_LOOP(GradLoop::pow_y) {
  return float_loop(dtype, []<class V>(V power, V x, V y, V g) {
    const V zero = constant<V>(0);
    return g * zero_where((x == zero) & (y >= zero), power * vector_log(x));
  });
}
OARLOCK_LOOP(GradLoop::maximum_x) {
  return float_loop(dtype, []<class V>(V x, V y, V g) {
    return zero_where(x < y, select(x == y, g * constant<V>(0.5), g));
  });
}
OARLOCK_LOOP(GradLoop::atan2_x) {
  return float_loop(dtype, []<class V>(V x, V y, V g, V sign) {
    const V squares = x * x + y * y;
    return zero_where(squares == constant<V>(0), sign * g * y / squares);
  });
}
OARLOCK_LOOP(GradLoop::bce_loss_input) {
  return float_loop(dtype, [](auto p, auto label, auto g) {
    return g * (p - label) / at_least(one_minus(p) * p, 1e-12);
  });
}
OARLOCK_LOOP(GradLoop::bce_loss_label) {
  return element_loop(dtype, Floats{}, []<class T>(T p, T g) {
    return g * (std::fmax(std::log1p(-p), T{-100}) - std::fmax(std::log(p), T{-100}));
  });
}

OARLOCK_LOOP(GradLoop::abs) {
  return float_loop(dtype, []<class V>(V x, V g) {
    const V zero = constant<V>(0);
    return select(x > zero, g, select(x < zero, -g, zero));
  });
}
OARLOCK_LOOP(GradLoop::square) {
  return float_loop(dtype, [](auto x, auto g) { return g * (x + x); });
}
OARLOCK_LOOP(GradLoop::clip) {
  return float_loop(dtype, [](auto x, auto g, auto low, auto high) {
    return zero_where(!((x >= low) & (x <= high)), g);
  });
}
OARLOCK_LOOP(GradLoop::reciprocal) {
  return float_loop(dtype, [](auto out, auto g) { return -g * (out * out); });
}
OARLOCK_LOOP(GradLoop::sqrt) {
  return float_loop(dtype, [](auto out, auto g) { return g / (out + out); });
}
OARLOCK_LOOP(GradLoop::rsqrt) {
  return float_loop(dtype,
                    []<class V>(V out, V g) { return constant<V>(-0.5) * g * (out * out * out); });
}
OARLOCK_LOOP(GradLoop::expm1) {
  return float_loop(dtype, []<class V>(V out, V g) { return g * (out + constant<V>(1)); });
}
OARLOCK_LOOP(GradLoop::log1p) {
  return float_loop(dtype, []<class V>(V x, V g) { return g / (x + constant<V>(1)); });
}
OARLOCK_LOOP(GradLoop::tan) {
  return float_loop(dtype, []<class V>(V out, V g) { return g * fma(out, out, constant<V>(1)); });
}
OARLOCK_LOOP(GradLoop::asin) {
  return float_loop(dtype, [](auto x, auto g, auto sign) {
    return sign * g / sqrt(one_minus(x) * one_minus(-x));
  });
}
OARLOCK_LOOP(GradLoop::atan) {
  return float_loop(dtype, []<class V>(V x, V g) { return g / fma(x, x, constant<V>(1)); });
}
OARLOCK_LOOP(GradLoop::tanh) {
  return float_loop(dtype, []<class V>(V out, V g) { return g * fnma(out, out, constant<V>(1)); });
}
OARLOCK_LOOP(GradLoop::erf) {
  return float_loop(dtype, []<class V>(V x, V g) {
    return g * constant<V>(2 * std::numbers::inv_sqrtpi) * exp_of_nonpositive(-(x * x));
  });
}

OARLOCK_LOOP(GradLoop::relu) {
  return float_loop(dtype,
                    []<class V>(V out, V g) { return zero_where(out <= constant<V>(0), g); });
}
OARLOCK_LOOP(GradLoop::leaky_relu) {
  return float_loop(
      dtype, []<class V>(V x, V g, V slope) { return select(x > constant<V>(0), g, g * slope); });
}
OARLOCK_LOOP(GradLoop::elu) {
  return float_loop(dtype, []<class V>(V x, V g, V alpha) {
    return select(x > constant<V>(0), g, g * alpha * exp_of_nonpositive(at_most(x, 0)));
  });
}
OARLOCK_LOOP(GradLoop::gelu) {
  const auto approximate = []<class V>(V x, V g) {
    const V cdf = approximate_normal_cdf(x);
    const V inner_slope = fma(x * x, constant<V>(3 * kGeluCubic), constant<V>(kGeluLinear));
    return g * fma(x * (cdf * one_minus(cdf)), inner_slope, cdf);
  };
  const auto exact = []<class V>(V x, V g) {
    const V density = constant<V>(std::numbers::inv_sqrtpi / std::numbers::sqrt2) *
                      exp_of_nonpositive(x * x * constant<V>(-0.5));
    return g * fma(x, density, normal_cdf(x));
  };
  return flagged_loop(dtype, Floats{}, approximate, exact);
}
OARLOCK_LOOP(GradLoop::sigmoid) {
  return float_loop(dtype, [](auto out, auto g) { return g * (out * one_minus(out)); });
}
OARLOCK_LOOP(GradLoop::log_sigmoid) {
  return float_loop(dtype, [](auto x, auto g) { return g * vector_sigmoid(-x); });
}
OARLOCK_LOOP(GradLoop::silu) {
  return float_loop(dtype, []<class V>(V x, V g) {
    const V gate = vector_sigmoid(x);
    return g * gate * fma(x, one_minus(gate), constant<V>(1));
  });
}
OARLOCK_LOOP(GradLoop::mish) {
  return float_loop(dtype, [](auto x, auto g) {
    const auto gate = tanh_of_softplus(x);
    return g * fma(x * vector_sigmoid(x), one_minus(gate * gate), gate);
  });
}
OARLOCK_LOOP(GradLoop::softplus) {
  return float_loop(dtype, [](auto x, auto g, auto beta, auto threshold) {
    return select(x * beta > threshold, g, g * vector_sigmoid(x * beta));
  });
}
OARLOCK_LOOP(GradLoop::hardtanh) {
  return float_loop(dtype, [](auto x, auto g, auto low, auto high) {
    return zero_where((x <= low) | (x >= high), g);
  });
}
OARLOCK_LOOP(GradLoop::hardsigmoid) {
  return float_loop(dtype, []<class V>(V out, V g, V slope) {
    return zero_where(!((out > constant<V>(0)) & (out < constant<V>(1))), g * slope);
  });
}
OARLOCK_LOOP(GradLoop::hardswish) {
  return float_loop(dtype, []<class V>(V x, V g) {
    const V three = constant<V>(3);
    return zero_where(x <= -three, select(x >= three, g, g * (x / three + constant<V>(0.5))));
  });
}

OARLOCK_LOOP(GradLoop::scaled_product) {
  return float_loop(dtype, [](auto x, auto g, auto factor) { return g * (x * factor); });
}
OARLOCK_LOOP(GradLoop::scaled_quotient) {
  return float_loop(dtype, [](auto x, auto g, auto factor) { return g / (x * factor); });
}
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

#define OARLOCK_INSTANTIATE(T)                                                                   \
  template void softmax_grad_row<kIsa>(const T*, const T*, int64_t, T*);                         \
  template void log_softmax_grad_row<kIsa>(const T*, const T*, int64_t, T*);                     \
  template void layer_norm_grad_row<kIsa>(const T*, const T*, const T*, double, int64_t, T*, T*, \
                                          T*);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)

}  // namespace oarlock::cpu
