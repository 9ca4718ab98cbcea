// The loops that depend on how numbers are stored.
#include <cstdint>
#include <limits>
#include <numeric>
#include <type_traits>

#include "cc/kernels/cpu/simd/loop_builders.h"
#include "cc/kernels/cpu/simd/vector_functions.h"

namespace oarlock::cpu {
namespace {

using Integers = Types<int32_t, int64_t>;

// shift(bits, places) on unsigned lanes, or 0 where `by` is negative or not below their width.
template <class V, class Shift>
V shifted(V x, V by, Shift shift) {
  using Word = std::make_unsigned_t<Element<V>>;
  const V places = by & V(std::numeric_limits<Word>::digits - 1);
  const auto moved = shift(xsimd::bitwise_cast<Word>(x), xsimd::bitwise_cast<Word>(places));
  return select(places == by, xsimd::bitwise_cast<Element<V>>(moved), V(0));
}

// Euclid's algorithm. The nearest multiple at least halves each remainder.
Vec<double> divisor_of_doubles(Vec<double> x, Vec<double> y) {
  const Vec<double> zero(0);
  for (auto goes_on = y != zero; xsimd::any(goes_on); goes_on = y != zero) {
    const Vec<double> rest = fnma(nearbyint(x / y), y, x);
    x = select(goes_on, y, x);
    y = select(goes_on, rest, y);
  }
  return abs(x);
}

template <class T>
T divisor_of(T x, T y) {
  using Size = std::make_unsigned_t<T>;
  return std::gcd(x < 0 ? -Size(x) : Size(x), y < 0 ? -Size(y) : Size(y));
}

// What frexp gives.
template <class V>
struct SplitFloat {
  explicit SplitFloat(V x) {
    using Limits = std::numeric_limits<Element<V>>;
    constexpr int kFractionBits = Limits::digits - 1;
    const V infinity(Limits::infinity()), unit = constant<V>(int64_t{1} << kFractionBits);
    const auto is_subnormal = abs(x) < V(Limits::min());
    const V normal = select(is_subnormal, x * unit, x);
    const auto field = xsimd::bitwise_cast<xsimd::as_unsigned_integer_t<Element<V>>>(abs(normal));
    const V stored = (xsimd::bitwise_cast<Element<V>>(field >> kFractionBits) | unit) - unit;
    const V bias = select(is_subnormal, constant<V>(kExponentBias<V> - 1 + kFractionBits),
                          constant<V>(kExponentBias<V> - 1));
    const auto splits = (x != constant<V>(0)) & (abs(x) < infinity);
    mantissa = select(splits, (normal & ~infinity) | constant<V>(0.5), x);
    exponent = select(splits, stored - bias, constant<V>(0));
  }

  V mantissa;
  V exponent;
};

template <class V>
V two_to_the(V n) {
  const auto is_normal = (floor(n) == n) & (abs(n) < constant<V>(kExponentBias<V>));
  if (xsimd::all(is_normal)) [[likely]]
    return power_of_two(n);
  return select(is_normal, power_of_two(n), general_pow(V(2), n));
}

}  // namespace

OARLOCK_LOOP(Loop::shift_left) {
  return vector_loop(dtype, Integers{}, [](auto x, auto by) {
    return shifted(x, by, [](auto bits, auto places) { return bits << places; });
  });
}
// `kept` has the bits of x that count. `copied` is all ones if copies of the sign move in, else 0.
OARLOCK_LOOP(Loop::shift_right) {
  return vector_loop(dtype, Integers{}, []<class V>(V x, V by, V kept, V copied) {
    const V sign = select(x < V(0), copied, V(0));
    return sign ^
           shifted((x ^ sign) & kept, by, [](auto bits, auto places) { return bits >> places; });
  });
}

OARLOCK_LOOP(Loop::common_divisor) {
  if (dtype == DType::INT32) {
    return element_loop(dtype, Types<int32_t>{}, [](auto x, auto y) { return divisor_of(x, y); });
  }
  return vector_loop(dtype, Types<int64_t>{}, [](Vec<int64_t> x, Vec<int64_t> y) {
    if (are_exact_as_doubles(x, y)) return as_whole_doubles(divisor_of_doubles, x, y);
    return each_lane([](auto a, auto b) { return divisor_of(a, b); }, x, y);
  });
}

// The steps of the composite ldexp.
OARLOCK_LOOP(Loop::times_power_of_two) {
  return float_loop(dtype, []<class V>(V x, V y) {
    const V half = floor(y * V(0.5));
    return x * two_to_the(half) * two_to_the(y - half);
  });
}
OARLOCK_LOOP(Loop::mantissa_of) {
  return float_loop(dtype, [](auto x) { return SplitFloat(x).mantissa; });
}
OARLOCK_LOOP(Loop::exponent_of) {
  return float_loop(dtype, [](auto x) { return SplitFloat(x).exponent; });
}

}  // namespace oarlock::cpu
