// Products cut into pieces that OpenBLAS multiplies where they lie. Packing costs much beside a
// product with a small weight, and OpenBLAS's kernels have wider vectors than ours.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/common/fetcher.h"
#include "cc/kernels/cpu/simd/small_gemm.h"

namespace oarlock::cpu {

// The columns that OpenBLAS keeps in registers.
inline constexpr int64_t kUnpackedColumns = 64;

// Whether this CPU has the kernels, and they suit rows of this length.
bool has_unpacked_gemm(int64_t columns);

// Runs on the calling thread. Returns false, having done nothing, if another way is quicker.
bool unpacked_gemm(const Product<float>& product);

// For a b that fits the cache, of at most 2^16 elements, and k > 0.
void multiply_in_strips(const Product<float>& product, Fetcher& fetcher);

}  // namespace oarlock::cpu
