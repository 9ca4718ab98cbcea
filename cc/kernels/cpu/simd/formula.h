// All that the loops which are generated from formulas include. It is for generated code only.
#pragma once

#include "cc/kernels/cpu/simd/loop_builders.h"
#include "cc/kernels/cpu/simd/vector_functions.h"

namespace oarlock::cpu {
namespace {

// A kernel gets a `float` attribute rounded to one, and a fused chain must give the same result.
template <class V>
V as_float_attribute(V x) {
  if constexpr (std::is_same_v<Element<V>, double>) return V(static_cast<float>(x.first()));
  return x;
}

template <class Op>
struct FormulaLoop {
  template <int kUnroll, class Dtypes, class Formula>
  static SpanLoop find(DType dtype, Dtypes dtypes, Formula formula) {
    return vector_loop<kUnroll>(dtype, dtypes, formula);
  }
};

// A repeated exponent is looked at once for the span, and not for each vector.
template <>
struct FormulaLoop<Loop::pow> {
  template <class T>
  static void run(const void* const* inputs, unsigned repeated, void* out, int64_t count) {
    const auto raise = [](T x, T y) { return power(x, y); };
    const auto general = []() -> SpanLoop { return kElementLoop<decltype(raise), T, 1>; };
    const auto quick = []<class Raise>(Raise) -> SpanLoop { return kVectorLoop<Raise, T>; };
    const bool has_one_exponent = (repeated >> 1 & 1) != 0;
    const SpanLoop loop =
        has_one_exponent ? by_exponent(first_value<T>(inputs[1]), quick, general) : general();
    loop(inputs, repeated, out, count);
  }

  template <int kUnroll, class Dtypes, class Formula>
  static SpanLoop find(DType dtype, Dtypes, Formula formula) {
    if (dtype == DType::FLOAT32) return &run<float>;
    if (dtype == DType::FLOAT64) return &run<double>;
    return vector_loop(dtype, Types<int32_t, int64_t>{}, formula);
  }
};

}  // namespace
}  // namespace oarlock::cpu
