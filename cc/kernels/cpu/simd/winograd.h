// The transforms of Winograd's F(4 x 4, 3 x 3), which gets a tile of 4 x 4 outputs from 36 products
// and not 144:
//
//   output      = kOutput(sum over channels of kInput(6 x 6 inputs) * kWeight(3 x 3 weights))
//   weight_grad = kWeightGrad(sum over tiles of kInput(6 x 6 inputs) * kOutputGrad(4 x 4
//   gradients))
//
// They work on float panels (see panels.h). Call them through OARLOCK_SIMD.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

inline constexpr int64_t kWinogradTile = 4;
inline constexpr int64_t kWinogradSide = 6;
inline constexpr int64_t kWinogradPoints = kWinogradSide * kWinogradSide;

enum class Winograd : uint8_t { kInput, kWeight, kOutput, kOutputGrad, kWeightGrad };

// Squares of panels. Strides count elements, and may be negative.
template <class T>
struct Squares {
  T* data;
  int64_t row_stride;
  int64_t column_stride;
  int64_t square_stride;
};

// Transforms `count` squares of one panel each. kWeightGrad adds to `to`, and the others overwrite
// it. kOutput and kWeightGrad return whether all of their results are finite, and the others true.
template <Isa isa, Winograd transform>
bool winograd_transform(const Squares<const float>& from, const Squares<float>& to, int64_t count,
                        int64_t lanes);
OARLOCK_ALSO_FOR_AVX512(winograd_transform, Winograd::kInput)
OARLOCK_ALSO_FOR_AVX512(winograd_transform, Winograd::kWeight)
OARLOCK_ALSO_FOR_AVX512(winograd_transform, Winograd::kOutput)
OARLOCK_ALSO_FOR_AVX512(winograd_transform, Winograd::kOutputGrad)
OARLOCK_ALSO_FOR_AVX512(winograd_transform, Winograd::kWeightGrad)

}  // namespace oarlock::cpu
