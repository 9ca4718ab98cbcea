#include "cc/kernels/cpu/common/recurrence.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kRowsWorthPacking = 32;

}  // namespace

template <class T>
ReusedMatrix<T>::ReusedMatrix(Matrix<T> b, int64_t k, int64_t n, int64_t rows)
    : b_(b), k_(k), n_(n) {
  if (rows < kRowsWorthPacking) return;
  panels_ = Tensor::empty({(n + kWidth - 1) / kWidth, k, kWidth}, dtype_of<T>);
  parallel_for(panels_.size(0), kGemmGrain / 16 / (k * kWidth), [&](int64_t begin, int64_t end) {
    for (int64_t panel = begin; panel < end; ++panel) {
      T* packed = panels_.data<T>() + panel * k * kWidth;
      const int64_t width = std::min(kWidth, n - panel * kWidth);
      for (int64_t row = 0; row < k; ++row, packed += kWidth) {
        for (int64_t i = 0; i < width; ++i) packed[i] = *b.from(row, panel * kWidth + i).data;
      }
    }
  });
}

template <class T>
void ReusedMatrix<T>::add_product(int64_t m, Matrix<T> a, T* c, int64_t c_row_stride) const {
  if (!panels_.defined()) return gemm<T>(m, n_, k_, a, b_, c, c_row_stride, true);
  const auto multiply = OARLOCK_SIMD(small_gemm, T);
  parallel_for(panels_.size(0), kGemmGrain / (m * k_ * kWidth), [&](int64_t begin, int64_t end) {
    for (int64_t panel = begin; panel < end; ++panel) {
      const Matrix<T> packed{panels_.data<T>() + panel * k_ * kWidth, kWidth, 1};
      const int64_t column = panel * kWidth;
      multiply({m, std::min(kWidth, n_ - column), k_, a, packed, c + column, c_row_stride, true});
    }
  });
}

template class ReusedMatrix<float>;
template class ReusedMatrix<double>;

}  // namespace oarlock::cpu
