#include "cc/kernels/cpu/simd/winograd.h"

#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

using V = Vec<float>;

// Polynomials are taken at 0, a, -a, b, -b and infinity. These a and b round several times less
// than 1 and 2, and their powers are exact.
constexpr float kA = 0.625f;
constexpr float kB = 1.5f;
constexpr float kAA = kA * kA;
constexpr float kBB = kB * kB;
// For each point, the inverse of the product of its distances from the other finite ones.
constexpr float kScaleOf0 = 1 / (kAA * kBB);
constexpr float kScaleOfA = 1 / (2 * kAA * (kAA - kBB));
constexpr float kScaleOfB = 1 / (2 * kBB * (kBB - kAA));

// One transform along a line, from kFrom values to kTo.
template <Winograd transform>
struct Line;

template <>
struct Line<Winograd::kInput> {
  static constexpr int kFrom = 6, kTo = 6;
  static void apply(const V* x, V* y) {
    const V even_a = fma(V(-kBB), x[2], x[4]), odd_a = fma(V(-kBB), x[1], x[3]);
    const V even_b = fma(V(-kAA), x[2], x[4]), odd_b = fma(V(-kAA), x[1], x[3]);
    y[0] = fma(V(kAA * kBB), x[0], fma(V(-kAA), x[2], even_a));
    y[1] = fma(V(kA), odd_a, even_a);
    y[2] = fnma(V(kA), odd_a, even_a);
    y[3] = fma(V(kB), odd_b, even_b);
    y[4] = fnma(V(kB), odd_b, even_b);
    y[5] = fma(V(-kAA), odd_a, fma(V(-kBB), x[3], x[5]));
  }
};

template <>
struct Line<Winograd::kWeight> {
  static constexpr int kFrom = 3, kTo = 6;
  static void apply(const V* x, V* y) {
    const V even_a = fma(V(kAA), x[2], x[0]) * kScaleOfA;
    const V even_b = fma(V(kBB), x[2], x[0]) * kScaleOfB;
    y[0] = x[0] * kScaleOf0;
    y[1] = fma(V(kA * kScaleOfA), x[1], even_a);
    y[2] = fnma(V(kA * kScaleOfA), x[1], even_a);
    y[3] = fma(V(kB * kScaleOfB), x[1], even_b);
    y[4] = fnma(V(kB * kScaleOfB), x[1], even_b);
    y[5] = x[2];
  }
};

template <>
struct Line<Winograd::kOutput> {
  static constexpr int kFrom = 6, kTo = 4;
  static void apply(const V* x, V* y) {
    const V even_a = x[1] + x[2], odd_a = x[1] - x[2];
    const V even_b = x[3] + x[4], odd_b = x[3] - x[4];
    y[0] = x[0] + even_a + even_b;
    y[1] = fma(V(kA), odd_a, odd_b * kB);
    y[2] = fma(V(kAA), even_a, even_b * kBB);
    y[3] = fma(V(kAA * kA), odd_a, fma(V(kBB * kB), odd_b, x[5]));
  }
};

// The transpose of kOutput.
template <>
struct Line<Winograd::kOutputGrad> {
  static constexpr int kFrom = 4, kTo = 6;
  static void apply(const V* x, V* y) {
    const V even_a = fma(V(kAA), x[2], x[0]), odd_a = fma(V(kAA), x[3], x[1]);
    const V even_b = fma(V(kBB), x[2], x[0]), odd_b = fma(V(kBB), x[3], x[1]);
    y[0] = x[0];
    y[1] = fma(V(kA), odd_a, even_a);
    y[2] = fnma(V(kA), odd_a, even_a);
    y[3] = fma(V(kB), odd_b, even_b);
    y[4] = fnma(V(kB), odd_b, even_b);
    y[5] = x[3];
  }
};

// The transpose of kWeight.
template <>
struct Line<Winograd::kWeightGrad> {
  static constexpr int kFrom = 6, kTo = 3;
  static void apply(const V* x, V* y) {
    const V even_a = (x[1] + x[2]) * kScaleOfA, even_b = (x[3] + x[4]) * kScaleOfB;
    y[0] = fma(V(kScaleOf0), x[0], even_a + even_b);
    y[1] = fma(V(kA * kScaleOfA), x[1] - x[2], (x[3] - x[4]) * (kB * kScaleOfB));
    y[2] = fma(V(kAA), even_a, fma(V(kBB), even_b, x[5]));
  }
};

}  // namespace

template <Isa isa, Winograd transform>
[[gnu::flatten]] bool winograd_transform(const Squares<const float>& from_squares,
                                         const Squares<float>& to_squares, int64_t count,
                                         int64_t lanes) {
  constexpr int kFrom = Line<transform>::kFrom, kTo = Line<transform>::kTo;
  const Squares<const float> from = from_squares;
  const Squares<float> to = to_squares;
  const auto used = used_lanes<float>(lanes);
  V probe(0.0f);  // A result that is not finite makes it NaN.
  for (int64_t square = 0; square < count; ++square) {
    for (int64_t lane = 0; lane < lanes; lane += kLanes<float>) {
      V halfway[kFrom][kTo];
      const float* source = from.data + square * from.square_stride + lane;
#pragma GCC unroll 6
      for (int row = 0; row < kFrom; ++row, source += from.row_stride) {
        V line[kFrom];
#pragma GCC unroll 6
        for (int i = 0; i < kFrom; ++i) line[i] = used.load(source + i * from.column_stride);
        Line<transform>::apply(line, halfway[row]);
      }
      float* target = to.data + square * to.square_stride + lane;
#pragma GCC unroll 6
      for (int column = 0; column < kTo; ++column, target += to.column_stride) {
        V line[kFrom], results[kTo], total(0.0f);
#pragma GCC unroll 6
        for (int i = 0; i < kFrom; ++i) line[i] = halfway[i][column];
        Line<transform>::apply(line, results);
#pragma GCC unroll 6
        for (int i = 0; i < kTo; ++i) {
          float* place = target + i * to.row_stride;
          if (transform == Winograd::kWeightGrad) results[i] += used.load(place);
          results[i].store_unaligned(place);
          total = i == 0 ? results[i] : total + results[i];
        }
        if (kTo < kFrom) probe = fma(total, V(0.0f), probe);
      }
    }
  }
  return all(probe == probe);
}

#define OARLOCK_INSTANTIATE(transform)                         \
  template bool winograd_transform<kIsa, Winograd::transform>( \
      const Squares<const float>&, const Squares<float>&, int64_t, int64_t);
OARLOCK_INSTANTIATE(kInput)
OARLOCK_INSTANTIATE(kWeight)
OARLOCK_INSTANTIATE(kOutput)
OARLOCK_INSTANTIATE(kOutputGrad)
OARLOCK_INSTANTIATE(kWeightGrad)

}  // namespace oarlock::cpu
