// The loops that no formula gives: those on bits or that write bools, and steps of other kernels.
#include <cmath>

#include "cc/kernels/cpu/simd/loop_builders.h"
#include "cc/kernels/cpu/simd/vector_functions.h"

namespace oarlock::cpu {
namespace {

using Bits = Types<int32_t, int64_t, uint8_t>;
constexpr int64_t kBoolBlock = 32;

// An infinite shift would turn every term of logsumexp into NaN.
template <class V>
V finite_or_zero(V x) {
  return select(isfinite(x), x, constant<V>(0));
}

}  // namespace

OARLOCK_LOOP(Loop::squared_difference) {
  return float_loop(dtype, [](auto x, auto y) { return (x - y) * (x - y); });
}
OARLOCK_LOOP(Loop::shifted_exp) {
  return float_loop(dtype,
                    [](auto x, auto shift) { return vector_exp(x - finite_or_zero(shift)); });
}
OARLOCK_LOOP(Loop::shifted_log) {
  return float_loop(dtype,
                    [](auto x, auto shift) { return vector_log(x) + finite_or_zero(shift); });
}
OARLOCK_LOOP(Loop::bce_loss) {
  return float_loop(dtype, []<class V>(V p, V label) {
    return (label - constant<V>(1)) * at_least(log1p(-p), -100) - label * at_least(log(p), -100);
  });
}
// Rounds to a multiple of coarse / fine. One of them is 1, so that both can be exact.
OARLOCK_LOOP(Loop::round_scaled) {
  return float_loop(dtype, [](auto x, auto fine, auto coarse) {
    const auto scaled = x * fine / coarse;
    const auto rounded = select(isfinite(coarse), nearbyint(scaled) * coarse / fine, scaled);
    return select(isfinite(scaled), with_sign_of(x, rounded), x);
  });
}

OARLOCK_LOOP(Loop::bitwise_and) {
  if (dtype == DType::BOOL) dtype = DType::UINT8;
  return vector_loop(dtype, Bits{}, [](auto x, auto y) { return x & y; });
}
OARLOCK_LOOP(Loop::bitwise_or) {
  if (dtype == DType::BOOL) dtype = DType::UINT8;
  return vector_loop(dtype, Bits{}, [](auto x, auto y) { return x | y; });
}
OARLOCK_LOOP(Loop::bitwise_xor) {
  if (dtype == DType::BOOL) dtype = DType::UINT8;
  return vector_loop(dtype, Bits{}, [](auto x, auto y) { return x ^ y; });
}
OARLOCK_LOOP(Loop::bitwise_not) {
  if (dtype != DType::BOOL) return vector_loop(dtype, Bits{}, [](auto x) { return ~x; });
  return vector_loop(DType::UINT8, Types<uint8_t>{}, []<class V>(V x) { return x ^ V(1); });
}

OARLOCK_LOOP(Loop::equal) {
  return element_loop<kBoolBlock>(dtype, Numbers{}, [](auto x, auto y) { return x == y; });
}
OARLOCK_LOOP(Loop::not_equal) {
  return element_loop<kBoolBlock>(dtype, Numbers{}, [](auto x, auto y) { return x != y; });
}
OARLOCK_LOOP(Loop::less_than) {
  return element_loop<kBoolBlock>(dtype, Numbers{}, [](auto x, auto y) { return x < y; });
}
OARLOCK_LOOP(Loop::less_equal) {
  return element_loop<kBoolBlock>(dtype, Numbers{}, [](auto x, auto y) { return x <= y; });
}
OARLOCK_LOOP(Loop::isnan) {
  return element_loop<kBoolBlock>(dtype, Floats{}, [](auto x) { return x != x; });
}
OARLOCK_LOOP(Loop::isinf) {
  return element_loop<kBoolBlock>(dtype, Floats{},
                                  []<class T>(T x) { return std::abs(x) == kInfinity<T>; });
}
OARLOCK_LOOP(Loop::isfinite) {
  return element_loop<kBoolBlock>(dtype, Floats{},
                                  []<class T>(T x) { return std::abs(x) < kInfinity<T>; });
}
OARLOCK_LOOP(Loop::isclose) {
  return element_loop(dtype, Floats{}, []<class T>(T x, T y, T rtol, T atol) {
    const T distance = std::abs(x - y);
    return x == y || (distance < kInfinity<T> && distance <= atol + rtol * std::abs(y));
  });
}

}  // namespace oarlock::cpu
