// The loops that no formula gives: those on bits or that write bools, and steps of other kernels.
#include <bit>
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

// The first input holds bools, and the other two hold T.
template <class Formula, class T>
[[gnu::flatten]] void run_masked(const void* const* inputs, unsigned repeated, void* out,
                                 int64_t count) {
  uint8_t flag_copies[kBoolBlock];
  T copies[2][kBoolBlock];
  const BlockReader<uint8_t> flags(inputs[0], repeated & 1, flag_copies);
  const BlockReader<T> first(inputs[1], repeated & 2, copies[0]);
  const BlockReader<T> second(inputs[2], repeated & 4, copies[1]);
  T* results = static_cast<T*>(out);
  // Masks are often random, so a flag becomes a word of bits and never a branch.
  using Word = xsimd::as_unsigned_integer_t<T>;
  const auto compute = [](uint8_t flag, T a, T b) {
    return Formula{}(Word(-Word(flag != 0)), a, b);
  };
  int64_t i = 0;
  for (; i + kBoolBlock <= count; i += kBoolBlock) {
    const uint8_t* flag = flags.at(i);
    const T *a = first.at(i), *b = second.at(i);
#pragma GCC ivdep
    for (int64_t j = 0; j < kBoolBlock; ++j) results[i + j] = compute(flag[j], a[j], b[j]);
  }
  for (; i < count; ++i) results[i] = compute(*flags.at(i), *first.at(i), *second.at(i));
}

}  // namespace

OARLOCK_LOOP(Loop::choose) {
  using Choose = decltype([](auto bits, auto a, auto b) { return (a & bits) | (b & ~bits); });
  static_assert(kMaxElementSize == 8, "a wider dtype needs a word of its own");
  return size_of(dtype) == 1   ? &run_masked<Choose, uint8_t>
         : size_of(dtype) == 2 ? &run_masked<Choose, uint16_t>
         : size_of(dtype) == 4 ? &run_masked<Choose, uint32_t>
                               : &run_masked<Choose, uint64_t>;
}
OARLOCK_LOOP(Loop::scale_kept) {
  using Scale = decltype([]<class Word, class T>(Word bits, T x, T factor) {
    return x * std::bit_cast<T>(std::bit_cast<Word>(factor) & bits);
  });
  if (dtype == DType::FLOAT32) return &run_masked<Scale, float>;
  return dtype == DType::FLOAT64 ? &run_masked<Scale, double> : nullptr;
}

OARLOCK_LOOP(Loop::add_multiple) {
  return float_loop(dtype, [](auto sum, auto x, auto factor) { return sum + x * factor; });
}
OARLOCK_LOOP(Loop::round_whole) {
  return float_loop(dtype, [](auto x) { return with_sign_of(x, nearbyint(x)); });
}
OARLOCK_LOOP(Loop::squared_difference) {
  return float_loop(dtype, [](auto x, auto y) { return (x - y) * (x - y); });
}
OARLOCK_LOOP(Loop::shifted_exp) {
  return float_loop(dtype,
                    [](auto x, auto shift) { return vector_exp(x - finite_or_zero(shift)); });
}
OARLOCK_LOOP(Loop::exp_below_peak) {
  return float_loop(dtype, [](auto x, auto peak) { return exp_of_nonpositive(x - peak); });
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
