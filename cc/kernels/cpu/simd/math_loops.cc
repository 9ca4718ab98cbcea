// Elementary functions and activations.
#include <cmath>

#include "cc/kernels/cpu/simd/loop_builders.h"
#include "cc/kernels/cpu/simd/vector_math.h"

namespace oarlock::cpu {
namespace {

// An infinite shift would turn every term of logsumexp into NaN.
template <class V>
V finite_or_zero(V x) {
  return select(isfinite(x), x, constant<V>(0));
}

}  // namespace

#define OARLOCK_VECTOR_FUNCTION(name, function)                   \
  OARLOCK_LOOP(Loop::name) {                                      \
    return float_loop(dtype, [](auto x) { return function(x); }); \
  }
// The C library serves the functions that networks seldom use.
#define OARLOCK_LIBRARY_FUNCTION(name)                                         \
  OARLOCK_LOOP(Loop::name) {                                                   \
    return element_loop(dtype, Floats{}, [](auto x) { return std::name(x); }); \
  }

OARLOCK_VECTOR_FUNCTION(sqrt, xsimd::sqrt)
OARLOCK_VECTOR_FUNCTION(exp, vector_exp)
OARLOCK_VECTOR_FUNCTION(expm1, vector_expm1)
OARLOCK_VECTOR_FUNCTION(log, vector_log)
OARLOCK_VECTOR_FUNCTION(log2, vector_log2)
OARLOCK_VECTOR_FUNCTION(log10, vector_log10)
OARLOCK_VECTOR_FUNCTION(log1p, xsimd::log1p)
OARLOCK_VECTOR_FUNCTION(sin, xsimd::sin)
OARLOCK_VECTOR_FUNCTION(cos, xsimd::cos)
OARLOCK_VECTOR_FUNCTION(tanh, vector_tanh)
OARLOCK_VECTOR_FUNCTION(erf, vector_erf)
OARLOCK_VECTOR_FUNCTION(sigmoid, vector_sigmoid)
OARLOCK_LIBRARY_FUNCTION(tan)
OARLOCK_LIBRARY_FUNCTION(asin)
OARLOCK_LIBRARY_FUNCTION(acos)
OARLOCK_LIBRARY_FUNCTION(atan)
OARLOCK_LIBRARY_FUNCTION(sinh)
OARLOCK_LIBRARY_FUNCTION(cosh)

OARLOCK_LOOP(Loop::atan2) {
  return element_loop(dtype, Floats{}, [](auto x, auto y) { return std::atan2(x, y); });
}
OARLOCK_LOOP(Loop::reciprocal) {
  return float_loop(dtype, []<class V>(V x) { return constant<V>(1) / x; });
}
OARLOCK_LOOP(Loop::rsqrt) {
  return float_loop(dtype, []<class V>(V x) { return constant<V>(1) / sqrt(x); });
}
OARLOCK_LOOP(Loop::shifted_exp) {
  return float_loop(dtype,
                    [](auto x, auto shift) { return vector_exp(x - finite_or_zero(shift)); });
}
OARLOCK_LOOP(Loop::shifted_log) {
  return float_loop(dtype,
                    [](auto x, auto shift) { return vector_log(x) + finite_or_zero(shift); });
}

OARLOCK_LOOP(Loop::relu6) {
  return float_loop(dtype, [](auto x) { return at_most(at_least(x, 0), 6); });
}
OARLOCK_LOOP(Loop::leaky_relu) {
  return float_loop(dtype,
                    []<class V>(V x, V slope) { return select(x > constant<V>(0), x, x * slope); });
}
OARLOCK_LOOP(Loop::elu) {
  return float_loop(dtype, []<class V>(V x, V alpha) {
    return select(x > constant<V>(0), x, alpha * vector_expm1(x));
  });
}
OARLOCK_LOOP(Loop::gelu) {
  return flagged_loop(
      dtype, Floats{}, [](auto x) { return x * approximate_normal_cdf(x); },
      [](auto x) { return x * normal_cdf(x); });
}
OARLOCK_LOOP(Loop::log_sigmoid) {
  return float_loop(dtype, [](auto x) { return -vector_softplus(-x); });
}
OARLOCK_LOOP(Loop::silu) {
  return float_loop(dtype, [](auto x) { return x * vector_sigmoid(x); });
}
OARLOCK_LOOP(Loop::mish) {
  return float_loop(dtype, [](auto x) { return x * tanh_of_softplus(x); });
}
OARLOCK_LOOP(Loop::softplus) {
  return float_loop(dtype, [](auto x, auto beta, auto threshold) {
    return select(x * beta > threshold, x, vector_softplus(x * beta) / beta);
  });
}
OARLOCK_LOOP(Loop::hardtanh) { return compiled_loop<kIsa, Loop::clip>(dtype); }
OARLOCK_LOOP(Loop::hardsigmoid) {
  return float_loop(dtype, [](auto x, auto slope, auto offset) {
    return at_most(at_least(x * slope + offset, 0), 1);
  });
}
OARLOCK_LOOP(Loop::hardswish) {
  return float_loop(dtype, []<class V>(V x) {
    return x * at_most(at_least(x + constant<V>(3), 0), 6) / constant<V>(6);
  });
}

OARLOCK_LOOP(Loop::bce_loss) {
  return float_loop(dtype, []<class V>(V p, V label) {
    return (label - constant<V>(1)) * at_least(log1p(-p), -100) - label * at_least(log(p), -100);
  });
}

}  // namespace oarlock::cpu
