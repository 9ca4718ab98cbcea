// The inner loops of reductions. Find them through OARLOCK_SIMD.
#pragma once

#include <cstdint>

#include "cc/core/dtype.h"
#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

// kSumOfNumbers leaves NaN out.
enum class Reduction : uint8_t { kSum, kProd, kMax, kMin, kSumOfSquares, kSumOfNumbers };

// Two ways to reduce a matrix whose rows start `stride` elements apart.
struct ReduceLoops {
  using Function = void (*)(const void* x, int64_t rows, int64_t columns, int64_t stride,
                            void* out);
  Function each_row = nullptr;
  Function each_column = nullptr;          // Needs at least one row.
  ReduceLoops (*for_results)() = nullptr;  // Gives the loops that combine results of these.
};

// Null loops if there are none for the dtype. kMax and kMin take bool too, and the last two sums
// only floats.
template <Isa isa, Reduction reduction>
ReduceLoops compiled_reduction(DType dtype);

}  // namespace oarlock::cpu
