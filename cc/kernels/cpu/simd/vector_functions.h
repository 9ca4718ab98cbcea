// The functions that the `simd` keys of built-in ops name, besides those in vector_math.h.
#pragma once

#include <cmath>

#include "cc/kernels/cpu/simd/vector_math.h"

namespace oarlock::cpu {
namespace {

template <class V>
struct StoredLanes {
  explicit StoredLanes(V vector) { vector.store_unaligned(values); }
  Element<V> values[V::size];
};

// Inlined, it would save and restore the caller's vectors around each call of `function`.
template <class Function, class V, class... Others>
[[gnu::noinline, gnu::flatten]] void replace_lanes(Function function, StoredLanes<V>& first,
                                                   const Others&... others) {
  for (size_t i = 0; i < V::size; ++i) {
    first.values[i] = function(first.values[i], others.values[i]...);
  }
}

// For a function that has no vector form.
template <class Function, class V, class... Others>
V each_lane(Function function, V x, Others... others) {
  StoredLanes<V> lanes(x);
  replace_lanes(function, lanes, StoredLanes<V>(others)...);
  return V::load_unaligned(lanes.values);
}

// The C library serves the functions that networks seldom use.
#define OARLOCK_LIBRARY_FUNCTION(name)                                  \
  template <class... Vs>                                                \
  auto vector_##name(Vs... xs) {                                        \
    return each_lane([](auto... x) { return std::name(x...); }, xs...); \
  }
OARLOCK_LIBRARY_FUNCTION(tan)
OARLOCK_LIBRARY_FUNCTION(asin)
OARLOCK_LIBRARY_FUNCTION(acos)
OARLOCK_LIBRARY_FUNCTION(atan)
OARLOCK_LIBRARY_FUNCTION(atan2)
OARLOCK_LIBRARY_FUNCTION(sinh)
OARLOCK_LIBRARY_FUNCTION(cosh)
#undef OARLOCK_LIBRARY_FUNCTION

template <class V>
V vector_log1p(V x) {
  return xsimd::log1p(x);
}
template <class V>
V vector_sin(V x) {
  return xsimd::sin(x);
}
template <class V>
V vector_cos(V x) {
  return xsimd::cos(x);
}

// Rounding keeps the sign of a result of zero, which SSE2's emulation would lose.
template <class V>
V with_sign_of(V x, V rounded) {
  return rounded | (x & constant<V>(-0.0));
}

#define OARLOCK_ROUNDING_FUNCTION(name)             \
  template <class V>                                \
  V vector_##name(V x) {                            \
    if constexpr (std::is_integral_v<Element<V>>) { \
      return x;                                     \
    } else {                                        \
      return with_sign_of(x, xsimd::name(x));       \
    }                                               \
  }
OARLOCK_ROUNDING_FUNCTION(floor)
OARLOCK_ROUNDING_FUNCTION(ceil)
OARLOCK_ROUNDING_FUNCTION(trunc)
#undef OARLOCK_ROUNDING_FUNCTION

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

template <class V>
V vector_floor_divide(V x, V y) {
  return each_lane([](auto a, auto b) { return floor_quotient(a, b); }, x, y);
}
template <class V>
V vector_remainder(V x, V y) {
  return each_lane([](auto a, auto b) { return floor_remainder(a, b); }, x, y);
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

// Nearly every exponent in practice is one of a few constants, which need no logarithm. For those,
// calls `quick` with a function of the base, which may be a vector or an element.
template <class T, class Quick, class General>
auto by_exponent(T exponent, Quick quick, General general) {
  using std::sqrt;
  if (exponent == 1) return quick([](auto x) { return x; });
  if (exponent == 2) return quick([](auto x) { return x * x; });
  if (exponent == 3) return quick([](auto x) { return x * x * x; });
  if (exponent == 0.5) return quick([](auto x) { return sqrt(x); });
  if (exponent == -0.5) return quick([]<class X>(X x) { return X(1) / sqrt(x); });
  if (exponent == -1) return quick([]<class X>(X x) { return X(1) / x; });
  return general();
}

// The power of -0 or -infinity is that of its size, which its square root is not.
template <class V>
V base_for_root(V x) {
  return select((x == constant<V>(0)) | (x == V(-kInfinity<Element<V>>)), abs(x), x);
}

template <class V>
V vector_pow(V x, V y) {
  const auto general = [&] { return each_lane([](auto a, auto b) { return power(a, b); }, x, y); };
  if constexpr (std::is_integral_v<Element<V>>) {
    return general();
  } else {
    const Element<V> first = y.first();
    if (xsimd::all(y == V(first))) {
      const auto quick = [&](auto raise) {
        return raise(std::abs(first) == 0.5 ? base_for_root(x) : x);
      };
      return by_exponent(first, quick, general);
    }
    if (xsimd::none(xsimd::floor(y + y) == y + y)) return general();
    // A lane takes the same short cuts alone, so that its neighbours do not change its result.
    const auto alone = [](auto a, auto b) {
      return by_exponent(b, [&](auto raise) { return raise(a); }, [&] { return power(a, b); });
    };
    return each_lane(alone, select(abs(y) == constant<V>(0.5), base_for_root(x), x), y);
  }
}

}  // namespace
}  // namespace oarlock::cpu
