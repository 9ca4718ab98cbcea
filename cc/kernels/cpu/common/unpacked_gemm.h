// Products with a small weight, and the gradients of such weights, in pieces for `wide_gemm`. The
// packing that BLAS does would cost much beside them.
#pragma once

#include <cstdint>
#include <span>

#include "cc/kernels/cpu/simd/wide_gemm.h"

namespace oarlock::cpu {

// Runs on the calling thread. Returns false, having done nothing, if another way is quicker.
bool unpacked_gemm(const Product<float>& product);

template <class T>
Upcoming upcoming_rows(const T* data, int64_t rows, int64_t columns, int64_t stride) {
  constexpr int64_t kSize = sizeof(T);
  const auto* bytes = reinterpret_cast<const std::byte*>(data);
  if (stride == columns) return {bytes, 1, rows * columns * kSize, 0};
  return {bytes, rows, columns * kSize, stride * kSize};
}

// Spreads the requests evenly over a product of these sizes.
Fetcher fetcher_for(std::span<const Upcoming> upcoming, int64_t m, int64_t n, int64_t k);

}  // namespace oarlock::cpu
