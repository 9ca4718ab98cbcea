// Arithmetic, rounding, comparison and logic.
#include <cmath>

#include "cc/kernels/cpu/simd/loop_builders.h"

namespace oarlock::cpu {
namespace {

using Bits = Types<int32_t, int64_t, uint8_t>;
constexpr int64_t kBoolBlock = 32;

// Kernels refuse an integer divisor of 0 before they get here. It and -1 would trap the CPU.
template <class T>
T floor_quotient(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    if (y == 0 || y == -1) return x * y;
    return x / y - (x % y != 0 && (x < 0) != (y < 0));
  } else {
    if (y == 0) return x / y;
    // As in Python: floor(x / y) would be one too large where the division rounds up.
    const T rest = std::fmod(x, y);
    const T quotient = (x - rest) / y - (rest != 0 && (rest < 0) != (y < 0));
    if (quotient == 0) return std::copysign(T{0}, x / y);
    const T whole = std::floor(quotient);
    return quotient - whole > T{0.5} ? whole + 1 : whole;
  }
}

template <class T>
T floor_remainder(T x, T y) {
  T rest;
  if constexpr (std::is_integral_v<T>) {
    rest = y == 0 || y == -1 ? 0 : x % y;
  } else {
    rest = std::fmod(x, y);
  }
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

template <class T>
T power(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    T result = 1;
    for (; exponent != 0; exponent /= 2, base *= base) {
      if (exponent % 2 != 0) result *= base;
    }
    return result;
  } else {
    return std::pow(base, exponent);
  }
}

constexpr auto kPower = [](auto x, auto y) { return power(x, y); };
constexpr auto kIdentity = [](auto x) { return x; };
constexpr auto kSquare = [](auto x) { return x * x; };
constexpr auto kCube = [](auto x) { return x * x * x; };

// Nearly every exponent in practice is one of a few constants, which need no logarithm.
template <class T>
void run_float_power(const void* const* inputs, unsigned repeated, void* out, int64_t count) {
  constexpr DType dtype = dtype_of<T>;
  const T exponent = repeated & 2 ? first_value<T>(inputs[1]) : 0;
  const SpanLoop loop = exponent == 1      ? kVectorLoop<decltype(kIdentity), T>
                        : exponent == 2    ? kVectorLoop<decltype(kSquare), T>
                        : exponent == 3    ? kVectorLoop<decltype(kCube), T>
                        : exponent == 0.5  ? compiled_loop<kIsa, Loop::sqrt>(dtype)
                        : exponent == -0.5 ? compiled_loop<kIsa, Loop::rsqrt>(dtype)
                        : exponent == -1   ? compiled_loop<kIsa, Loop::reciprocal>(dtype)
                                           : kElementLoop<decltype(kPower), T, 1>;
  loop(inputs, repeated, out, count);
}

// Rounding keeps the sign of a result of zero, which SSE2's emulation would lose.
template <class V>
V with_sign_of(V x, V rounded) {
  return rounded | (x & constant<V>(-0.0));
}

}  // namespace

OARLOCK_LOOP(Loop::add) {
  return unrolled_loop(dtype, [](auto x, auto y) { return x + y; });
}
OARLOCK_LOOP(Loop::subtract) {
  return unrolled_loop(dtype, [](auto x, auto y) { return x - y; });
}
OARLOCK_LOOP(Loop::multiply) {
  return unrolled_loop(dtype, [](auto x, auto y) { return x * y; });
}
OARLOCK_LOOP(Loop::divide) {
  return float_loop(dtype, [](auto x, auto y) { return x / y; });
}
OARLOCK_LOOP(Loop::floor_divide) {
  return element_loop(dtype, Numbers{}, [](auto x, auto y) { return floor_quotient(x, y); });
}
OARLOCK_LOOP(Loop::remainder) {
  return element_loop(dtype, Numbers{}, [](auto x, auto y) { return floor_remainder(x, y); });
}
OARLOCK_LOOP(Loop::pow) {
  if (dtype == DType::FLOAT32) return &run_float_power<float>;
  if (dtype == DType::FLOAT64) return &run_float_power<double>;
  return element_loop(dtype, Types<int32_t, int64_t>{}, kPower);
}
OARLOCK_LOOP(Loop::maximum) {
  return vector_loop(dtype, Numbers{}, [](auto x, auto y) { return larger(x, y); });
}
OARLOCK_LOOP(Loop::minimum) {
  return vector_loop(dtype, Numbers{}, [](auto x, auto y) { return smaller(x, y); });
}
OARLOCK_LOOP(Loop::neg) {
  return unrolled_loop(dtype, [](auto x) { return -x; });
}
OARLOCK_LOOP(Loop::abs) {
  return vector_loop(dtype, Numbers{}, [](auto x) { return abs(x); });
}
OARLOCK_LOOP(Loop::sign) {
  return vector_loop(dtype, Numbers{}, []<class V>(V x) {
    const V zero = constant<V>(0);
    return select(x > zero, constant<V>(1), select(x < zero, constant<V>(-1), zero));
  });
}
OARLOCK_LOOP(Loop::square) { return unrolled_loop(dtype, kSquare); }
OARLOCK_LOOP(Loop::scale) {
  return flagged_loop(
      dtype, Numbers{}, [](auto x, auto scale, auto bias) { return x * scale + bias; },
      [](auto x, auto scale, auto bias) { return (x + bias) * scale; });
}
OARLOCK_LOOP(Loop::clip) {
  return vector_loop(dtype, Numbers{},
                     [](auto x, auto low, auto high) { return smaller(larger(x, low), high); });
}
OARLOCK_LOOP(Loop::relu) {
  return unrolled_loop(dtype, [](auto x) { return at_least(x, 0); });
}
OARLOCK_LOOP(Loop::squared_difference) {
  return float_loop(dtype, [](auto x, auto y) { return (x - y) * (x - y); });
}

OARLOCK_LOOP(Loop::floor) {
  return float_loop(dtype, [](auto x) { return with_sign_of(x, floor(x)); });
}
OARLOCK_LOOP(Loop::ceil) {
  return float_loop(dtype, [](auto x) { return with_sign_of(x, ceil(x)); });
}
OARLOCK_LOOP(Loop::trunc) {
  return float_loop(dtype, [](auto x) { return with_sign_of(x, trunc(x)); });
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
