// The inner loop of float32 products, for AVX-512. Products are bound by arithmetic, so they gain
// most from its wider vectors.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/kernels/cpu/simd/small_gemm.h"

namespace oarlock::cpu {

// The part of c that is summed in registers.
inline constexpr int64_t kWideRows = 6;
inline constexpr int64_t kWideColumns = 64;

// Rows of memory that are about to be read or written. There is at least one.
struct Upcoming {
  const std::byte* data;
  int64_t rows;
  int64_t row_bytes;
  int64_t stride_bytes;
};

// A product leaves the memory bus idle, so it fetches what is upcoming: `pace` bytes for each term
// of each part of c.
struct Fetcher {
  const Upcoming* next = nullptr;
  const Upcoming* end = nullptr;
  int64_t pace = 0;
  int64_t next_row = 0;
  const std::byte* address = nullptr;
  int64_t terms_left = 0;  // Until `address` is at the end of its row.
};

// c = a b + start. b has contiguous rows of at most kWideColumns, as `start` has, and k > 0.
struct WideProduct {
  int64_t m;
  int64_t n;
  int64_t k;
  Matrix<float> a;
  const float* b;
  int64_t b_stride;
  float* c;
  int64_t c_stride;
  const float* start;  // May be null, or c.
  int64_t start_stride;
};

// Only for a CPU with AVX-512.
void wide_gemm(const WideProduct& product, Fetcher& fetcher);

}  // namespace oarlock::cpu
