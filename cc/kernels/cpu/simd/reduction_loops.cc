#include "cc/kernels/cpu/simd/reduction_loops.h"

#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

constexpr bool sums_terms(Reduction reduction) {
  return reduction == Reduction::kSumOfSquares || reduction == Reduction::kSumOfNumbers;
}

template <Reduction asked, class T>
struct Reducer {
  // What is done with the terms.
  static constexpr Reduction reduction = sums_terms(asked) ? Reduction::kSum : asked;

  static Vec<T> term(auto at, const T* row) {
    const Vec<T> x = at.load(row);
    if constexpr (asked == Reduction::kSumOfSquares) return x * x;
    if constexpr (asked == Reduction::kSumOfNumbers) return x & xsimd::bitwise_cast(x == x);
    return x;
  }

  static constexpr T identity() {
    using Limits = std::numeric_limits<T>;
    if (reduction == Reduction::kSum) return 0;
    if (reduction == Reduction::kProd || std::is_same_v<T, uint8_t>) {
      return reduction != Reduction::kMax;  // Bytes are bools.
    }
    if (reduction == Reduction::kMin) return Limits::has_infinity ? kInfinity<T> : Limits::max();
    return Limits::has_infinity ? -kInfinity<T> : Limits::min();
  }

  Vec<T> operator()(Vec<T> a, Vec<T> b) const {
    if constexpr (reduction == Reduction::kSum) return a + b;
    if constexpr (reduction == Reduction::kProd) return a * b;
    if constexpr (reduction == Reduction::kMax) return larger(a, b);
    if constexpr (reduction == Reduction::kMin) return smaller(a, b);
  }

  static T of_row(const T* row, int64_t length) {
    const auto load = [&](auto at) { return term(at, row); };
    if constexpr (reduction == Reduction::kSum && std::is_floating_point_v<T>) {
      return static_cast<T>(sum_vectors<T>(length, load));
    } else {
      T lanes[2 * kLanes<T>] = {};
      Vec<T> result = fold_vectors<T>(0, length, identity(), load, Reducer{});
      for (int64_t half = kLanes<T> / 2; half > 0; half /= 2) {
        result.store_unaligned(lanes);
        result = Reducer{}(result, Vec<T>::load_unaligned(lanes + half));
      }
      return result.first();
    }
  }

  [[gnu::flatten]] static void each_row(const void* x, int64_t rows, int64_t columns,
                                        int64_t stride, void* out) {
    for (int64_t r = 0; r < rows; ++r) {
      static_cast<T*>(out)[r] = of_row(static_cast<const T*>(x) + r * stride, columns);
    }
  }

  // Four rows at a time: fewer passes over the results, and a shorter chain of rounding errors.
  [[gnu::flatten]] static void each_column(const void* x, int64_t rows, int64_t columns,
                                           int64_t stride, void* out) {
    const Reducer combine;
    const T* row = static_cast<const T*>(x);
    T* results = static_cast<T*>(out);
    for_vectors<T>(columns, [&](auto at) { at.store(results, term(at, row)); });
    for (--rows, row += stride; rows >= 4; rows -= 4, row += 4 * stride) {
      for_vectors<T>(columns, [&](auto at) {
        const Vec<T> upper = combine(term(at, row), term(at, row + stride));
        const Vec<T> lower = combine(term(at, row + 2 * stride), term(at, row + 3 * stride));
        at.store(results, combine(at.load(results), combine(upper, lower)));
      });
    }
    for (; rows > 0; --rows, row += stride) {
      for_vectors<T>(columns,
                     [&](auto at) { at.store(results, combine(at.load(results), term(at, row))); });
    }
  }

  static ReduceLoops loops() { return {&each_row, &each_column, &Reducer<reduction, T>::loops}; }
};

}  // namespace

template <Isa isa, Reduction reduction>
ReduceLoops compiled_reduction(DType dtype) {
  if (dtype == DType::FLOAT32) return Reducer<reduction, float>::loops();
  if (dtype == DType::FLOAT64) return Reducer<reduction, double>::loops();
  if constexpr (!sums_terms(reduction)) {
    if (dtype == DType::INT64) return Reducer<reduction, int64_t>::loops();
  }
  if constexpr (reduction == Reduction::kMax || reduction == Reduction::kMin) {
    if (dtype == DType::INT32) return Reducer<reduction, int32_t>::loops();
    if (dtype == DType::BOOL) return Reducer<reduction, uint8_t>::loops();
  }
  return {};
}

template ReduceLoops compiled_reduction<kIsa, Reduction::kSum>(DType);
template ReduceLoops compiled_reduction<kIsa, Reduction::kProd>(DType);
template ReduceLoops compiled_reduction<kIsa, Reduction::kMax>(DType);
template ReduceLoops compiled_reduction<kIsa, Reduction::kMin>(DType);
template ReduceLoops compiled_reduction<kIsa, Reduction::kSumOfSquares>(DType);
template ReduceLoops compiled_reduction<kIsa, Reduction::kSumOfNumbers>(DType);

}  // namespace oarlock::cpu
