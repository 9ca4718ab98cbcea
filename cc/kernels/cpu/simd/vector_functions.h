// The functions that the `simd` keys of built-in ops name, besides those in the headers below.
#pragma once

#include <cmath>

#include "cc/kernels/cpu/simd/vector_gamma.h"
#include "cc/kernels/cpu/simd/vector_in_double.h"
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

template <class V>
V vector_sin(V x) {
  return xsimd::sin(x);
}
template <class V>
V vector_cos(V x) {
  return xsimd::cos(x);
}

// `size` is not negative, or has that sign already.
template <class V>
V with_sign_of(V x, V size) {
  return size | (x & constant<V>(-0.0));
}

template <class V>
auto has_sign_bit(V x) {
  return with_sign_of(x, constant<V>(1)) < constant<V>(0);
}

// The C library serves the next five in float64.
template <class V>
V vector_tan(V x) {
  if constexpr (!kIsFloat32<V>) return each_lane([](auto a) { return std::tan(a); }, x);
  const auto [sine, cosine] = xsimd::sincos(x);
  return sine / cosine;
}

template <class V>
V vector_atan2(V y, V x) {
  if constexpr (!kIsFloat32<V>) {
    return each_lane([](auto a, auto b) { return std::atan2(a, b); }, y, x);
  }
  // A least-squares fit of (atan(r) - r) / r^3 in r^2, for r in [0, 1].
  static constexpr double kFit[] = {-0.333333032, 0.199986638,   -0.142654024,
                                    0.109579647,  -0.0841961761, 0.0582240364,
                                    -0.03143458,  0.0110484037,  -0.00182275148};
  const V low = smaller(abs(x), abs(y)), high = larger(abs(x), abs(y));
  const V ratio = select(low == high, select(low == V(0), V(0), V(1)), low / high);
  V angle = fma(ratio * ratio * ratio, polynomial(ratio * ratio, kFit), ratio);
  angle = select(abs(y) > abs(x), constant<V>(std::numbers::pi / 2) - angle, angle);
  return with_sign_of(y, select(has_sign_bit(x), constant<V>(std::numbers::pi) - angle, angle));
}

template <class V>
V vector_atan(V x) {
  if constexpr (!kIsFloat32<V>) return each_lane([](auto a) { return std::atan(a); }, x);
  return vector_atan2(x, V(1));
}

template <class V>
V vector_asin(V x) {
  if constexpr (!kIsFloat32<V>) return each_lane([](auto a) { return std::asin(a); }, x);
  return vector_atan2(x, sqrt((V(1) - x) * (V(1) + x)));
}

template <class V>
V vector_acos(V x) {
  if constexpr (!kIsFloat32<V>) return each_lane([](auto a) { return std::acos(a); }, x);
  return vector_atan2(sqrt((V(1) - x) * (V(1) + x)), x);
}

// exp(abs(x)) / 2, which overflows later than exp does.
template <class V>
V half_exp_of_size(V x) {
  const SplitExp<V> split(at_most(abs(x), kIsFloat32<V> ? 90 : 711));
  const V first = nearest_integer_to_product(split.exponent, 0.5);
  const V scale = power_of_two(first);
  return fma(split.excess, scale, scale) * power_of_two(split.exponent - first - V(1));
}

template <class V>
V vector_cosh(V x) {
  const V half = half_exp_of_size(x);
  return half + V(0.25) / half;
}

template <class V>
V vector_sinh(V x) {
  static constexpr double kTaylor[] = {
      1. / 6,        1. / 120,        1. / 5040,          1. / 362880,
      1. / 39916800, 1. / 6227020800, 1. / 1307674368000, 1. / 355687428096000};
  const V size = abs(x), half = half_exp_of_size(x);
  const V near_zero = fma(size * size * size, polynomial(size * size, kTaylor), size);
  return with_sign_of(x, select(size < V(1), near_zero, half - V(0.25) / half));
}

// Rounding keeps the sign of a result of zero, which SSE2's emulation would lose.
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

// A float32 quotient below this is exact in double, and so is its remainder.
constexpr float kExactQuotient = 0x1p22;

// `exactly` takes vectors of double, and `alone` the elements that are left.
template <class V, class Exactly, class Alone>
V floor_division(V x, V y, Exactly exactly, Alone alone) {
  if constexpr (kIsFloat32<V>) {
    const auto is_exact = (abs(x) < abs(y) * V(kExactQuotient)) & isfinite(y);
    const V result = in_double(exactly, x, y);
    return xsimd::all(is_exact) ? result : select(is_exact, result, each_lane(alone, x, y));
  } else if constexpr (std::is_same_v<Element<V>, int64_t>) {
    return are_exact_as_doubles(x, y) ? as_whole_doubles(exactly, x, y) : each_lane(alone, x, y);
  } else {
    return each_lane(alone, x, y);
  }
}

template <class V>
V vector_floor_divide(V x, V y) {
  return floor_division(
      x, y, [](auto a, auto b) { return vector_floor(a / b); },
      [](auto a, auto b) { return floor_quotient(a, b); });
}

template <class V>
V vector_remainder(V x, V y) {
  const auto exactly = []<class Wide>(Wide a, Wide b) {
    const Wide rest = a - floor(a / b) * b;
    return select(rest == Wide(0), with_sign_of(a, Wide(0)), rest);
  };
  return floor_division(x, y, exactly, [](auto a, auto b) { return floor_remainder(a, b); });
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

// A float32 power takes two steps, so that a loop can overlap the long chains of each. This one
// gives log2(abs(x) ** y), as a whole number and a rest. Only it needs the digits of a double.
struct LogOfPower {
  Vec<float> whole, rest;
};

inline Vec<double> log_of_base(Vec<float> x, int half) {
  return log_of_normal<6>(widened_half(abs(x), half));
}

inline LogOfPower log_of_power(const Vec<double> (&logs_of_base)[2], Vec<float> y) {
  using Wide = Vec<double>;
  Wide whole[2], rest[2];
#pragma GCC unroll 2
  for (int half = 0; half < 2; ++half) {
    const Wide exponent = widened_half(y, half) * Wide(std::numbers::log2e);
    const Wide product = logs_of_base[half] * exponent;
    whole[half] = nearest_integer_to_product(product, 1);
    rest[half] = product - whole[half];
  }
  return {narrowed(whole), narrowed(rest)};
}

inline LogOfPower log_of_power(Vec<float> x, Vec<float> y) {
  return log_of_power({log_of_base(x, 0), log_of_base(x, 1)}, y);
}

// With the C library's results for zeros, infinities and NaN.
inline Vec<float> power_from(LogOfPower log, Vec<float> x, Vec<float> y) {
  using V = Vec<float>;
  // (2^r - 1) / r, by its Taylor series.
  static constexpr double kSeries[] = {0.693147180560,   0.240226506959,   0.0555041086648,
                                       0.00961812910763, 0.00133335581464, 0.000154035303934,
                                       1.52527338041e-5};
  const V infinity(kInfinity<float>);
  const V first = nearest_integer_to_product(log.whole, 0.5);
  V size = fma(polynomial(log.rest, kSeries), log.rest, V(1)) * power_of_two(first) *
           power_of_two(log.whole - first);
  const auto is_moderate = abs(log.whole) < V(200);
  if (xsimd::all(is_moderate & (x > V(0)) & (x < infinity))) [[likely]]
    return size;
  const auto is_extreme = ~is_moderate | (x == V(0)) | (abs(x) == infinity);
  size = select(is_extreme, select((abs(x) > V(1)) == (y > V(0)), infinity, V(0)), size);
  size = select((x != x) | (y != y), V(NAN), size);
  size = select((y == V(0)) | (abs(x) == V(1)), V(1), size);
  const auto is_whole = floor(y) == y;
  const auto is_odd = is_whole & (floor(y * V(0.5)) != y * V(0.5));
  return select((x < V(0)) & (x > -infinity) & ~is_whole, V(NAN),
                select(is_odd, with_sign_of(x, size), size));
}

template <class V>
V general_pow(V x, V y) {
  if constexpr (kIsFloat32<V>) {
    return power_from(log_of_power(x, y), x, y);
  } else {
    return each_lane([](auto a, auto b) { return power(a, b); }, x, y);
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

template <class T>
bool raised_quickly(T exponent) {
  return by_exponent(exponent, [](auto) { return true; }, [] { return false; });
}

// The power of -0 or -infinity is that of its size, which its square root is not.
template <class V>
V base_for_root(V x) {
  return select((x == constant<V>(0)) | (x == V(-kInfinity<Element<V>>)), abs(x), x);
}

template <class V>
V vector_pow(V x, V y) {
  if constexpr (std::is_integral_v<Element<V>>) {
    return general_pow(x, y);
  } else {
    const V base = select(abs(y) == constant<V>(0.5), base_for_root(x), x);
    // Of one exponent, or else `general`.
    const auto raised = [&](Element<V> exponent, auto general) {
      return by_exponent(exponent, [&](auto raise) { return raise(base); }, general);
    };
    const bool is_one_exponent = xsimd::all(y == V(y.first()));
    if (is_one_exponent && raised_quickly(y.first())) return raised(y.first(), [&] { return x; });
    V result = general_pow(x, y);
    if (is_one_exponent || xsimd::none(xsimd::floor(y + y) == y + y)) return result;
    // A lane takes the same short cuts alone, so that its neighbours do not change its result.
    const StoredLanes<V> exponents(y);
    for (const Element<V> exponent : exponents.values) {
      result = select(y == V(exponent), raised(exponent, [&] { return result; }), result);
    }
    return result;
  }
}

}  // namespace
}  // namespace oarlock::cpu
