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
  [[gnu::flatten]] static void run_in_steps(const void* const* inputs, unsigned repeated, void* out,
                                            int64_t count) {
    using V = Vec<float>;
    constexpr int64_t kStep = V::size, kMostVectors = 32;
    float copies[2][kStep];
    const BlockReader<float> bases(inputs[0], repeated & 1, copies[0]);
    const BlockReader<float> exponents(inputs[1], repeated & 2, copies[1]);
    const auto x = [&](int64_t i) { return V::load_unaligned(bases.at(i)); };
    const auto y = [&](int64_t i) { return V::load_unaligned(exponents.at(i)); };
    float* results = static_cast<float*>(out);
    const Vec<double> log_of_repeated = repeated & 1 ? log_of_base(x(0), 0) : 0;
    int64_t i = 0;
    while (i + kStep <= count) {
      const int64_t vectors = std::min(kMostVectors, (count - i) / kStep);
      LogOfPower logs[kMostVectors];
      for (int64_t v = 0; v < vectors; ++v) {
        const int64_t at = i + v * kStep;
        logs[v] = repeated & 1 ? log_of_power({log_of_repeated, log_of_repeated}, y(at))
                               : log_of_power(x(at), y(at));
      }
      for (int64_t v = 0; v < vectors; ++v, i += kStep) {
        power_from(logs[v], x(i), y(i)).store_unaligned(results + i);
      }
    }
    if (i < count) run_padded<float>(&run_in_steps, 2, inputs, repeated, results, {i, count - i});
  }

  template <class T>
  static void run(const void* const* inputs, unsigned repeated, void* out, int64_t count) {
    const auto raise = [](double x, double y) { return power(x, y); };
    const auto general = []() -> SpanLoop {
      return std::is_same_v<T, float> ? &run_in_steps : kElementLoop<decltype(raise), double, 1>;
    };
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
