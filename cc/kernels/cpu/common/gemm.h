// Matrix products on raw memory. T is float, double, int32_t or int64_t.
#pragma once

#include <cstdint>

#include "cc/core/parallel.h"
#include "cc/kernels/cpu/simd/small_gemm.h"

namespace oarlock::cpu {

// The most multiplications that are not worth sharing between threads.
inline constexpr int64_t kGemmGrain = 1 << 19;

// A rectangle of a product's result.
struct Tile {
  int64_t row;
  int64_t column;
  int64_t rows;
  int64_t columns;
};

// Cuts an m x n result into one tile for each thread that the product can keep busy.
class Tiles {
 public:
  Tiles(int64_t m, int64_t n, int64_t k);

  int64_t count() const { return down_ * across_; }
  Tile operator[](int64_t index) const;

 private:
  int64_t m_;
  int64_t n_;
  int64_t down_ = 1;
  int64_t across_ = 1;
};

template <class Body>
void for_each_tile(int64_t m, int64_t n, int64_t k, const Body& body) {
  if (m == 0 || n == 0) return;
  const Tiles tiles(m, n, k);
  parallel_for(tiles.count(), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(tiles[i]);
  });
}

// Computes one tile of the product on the calling thread.
template <class T>
void gemm_tile(const Product<T>& product, const Tile& tile);

// For a product of few rows, reading b is the whole cost, and tiles would cut its rows into pieces
// too short to stream. This gives each thread whole rows of b instead. It returns false, having
// done nothing, for any other product. With a `bias`, of n elements, c = a b + bias.
template <class T>
bool gemm_by_depth(const Product<T>& product, const T* bias = nullptr);

// c = a b, or c += a b, where a is m x k and b is k x n. It uses the thread pool if that is free.
template <class T>
void gemm(int64_t m, int64_t n, int64_t k, Matrix<T> a, Matrix<T> b, T* c, int64_t c_row_stride,
          bool accumulate = false);

}  // namespace oarlock::cpu
