// A weight as the right side of one run's products. Packed, each of its panels is in one piece.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cc/autograd/rows/schedule.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/backward/simd/panel_product.h"
#include "cc/kernels/cpu/common/layouts.h"

namespace oarlock::autograd::rows {

template <class T>
class PreparedFactor {
 public:
  PreparedFactor(const Factor& factor, const Tensor& weight, int64_t rows)
      : matrix_{weight.data<T>(), weight.strides()[0], weight.strides()[1]},
        depth_(weight.shape()[factor.transposed]) {
    if (factor.transposed) matrix_ = matrix_.transposed();
    if (matrix_.col_stride != 1 || rows * factor.uses > kRowsWorthPacking) {
      pack(weight.shape()[!factor.transposed]);
    }
  }

  // Fills in all that concerns b.
  void multiply(cpu::PanelProduct<T> product) const {
    product.b_stride = matrix_.row_stride;
    product.panel_stride = panel_stride_;
    for (int64_t level = 0; level < depth_; level += kDeepestSum) {
      product.k = std::min(kDeepestSum, depth_ - level);
      product.b = matrix_.from(level, 0).data;
      OARLOCK_SIMD(cpu::multiply_by_panels, T)(product);
      product.a += product.k;
      product.start = product.c;
      product.start_stride = product.c_stride;
    }
  }

 private:
  static constexpr int64_t kPanel = cpu::kPanelColumns<T>;
  // A weight that multiplies no more rows than this is read where it is, if its rows are
  // contiguous.
  static constexpr int64_t kRowsWorthPacking = 64;
  static constexpr int64_t kPackingGrain = 1 << 14;
  // Longer sums are taken in parts, for accuracy.
  static constexpr int64_t kDeepestSum = 512;

  void pack(int64_t width) {
    const int64_t count = cpu::divide_up(width, kPanel);
    panel_stride_ = depth_ * kPanel;
    panels_ = Storage::allocate(count * panel_stride_ * sizeof(T), Device::cpu());
    T* const panels = static_cast<T*>(panels_.data());
    parallel_for(count, kPackingGrain / panel_stride_, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin * kPanel; first < end * kPanel; first += kPanel) {
        OARLOCK_SIMD(cpu::pack_panel, T)(matrix_.from(0, first), depth_,
                                         std::min(kPanel, width - first), panels + first * depth_);
      }
    });
    matrix_ = {panels, kPanel, 1};
  }

  cpu::Matrix<T> matrix_;
  int64_t depth_;
  int64_t panel_stride_ = kPanel;
  Storage panels_;
};

}  // namespace oarlock::autograd::rows
