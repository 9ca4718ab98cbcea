// What the kernels of a recurrence share. Its sequences are independent, so each thread takes some
// through every step, and multiplies them again and again by one matrix.
#pragma once

#include <algorithm>

#include "cc/core/tensor.h"
#include "cc/kernels/cpu/common/gemm.h"

namespace oarlock::cpu {

// The right side of many products, packed once, where BLAS would pack it for each.
template <class T>
class ReusedMatrix {
 public:
  // `b` is k x n, and `rows` counts those of all the products. It must outlive this.
  ReusedMatrix(Matrix<T> b, int64_t k, int64_t n, int64_t rows);

  // c += a b, for m rows. It uses the thread pool if that is free.
  void add_product(int64_t m, Matrix<T> a, T* c, int64_t c_row_stride) const;

 private:
  // As wide as the registers that small_gemm sums in.
  static constexpr int64_t kWidth = 64 / sizeof(T);

  Matrix<T> b_;
  int64_t k_;
  int64_t n_;
  Tensor panels_;  // [panels, k, kWidth], or undefined if packing would not repay itself.
};

// Calls body(first, count) for blocks of sequences. With too few to share, the products are shared.
template <class Body>
void for_blocks_of_sequences(int64_t batch, const Body& body) {
  constexpr int64_t kFewestRows = 4;
  const int64_t blocks = std::min<int64_t>(num_threads(), batch / kFewestRows);
  if (blocks <= 1) return body(0, batch);
  parallel_for(blocks, 1, [&](int64_t begin, int64_t end) {
    const int64_t first = batch * begin / blocks;
    body(first, batch * end / blocks - first);
  });
}

}  // namespace oarlock::cpu
