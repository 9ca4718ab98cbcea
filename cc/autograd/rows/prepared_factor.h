// A weight as the right side of one run's products. Packed, each of its panels is in one piece.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>

#include "cc/autograd/rows/schedule.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/backward/simd/panel_product.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/unpacked_gemm.h"

namespace oarlock::autograd::rows {

template <class T>
class PreparedFactor {
 public:
  PreparedFactor(const Factor& factor, const Tensor& weight, int64_t rows)
      : matrix_{weight.data<T>(), weight.strides()[0], weight.strides()[1]},
        depth_(weight.shape()[factor.transposed]),
        width_(weight.shape()[!factor.transposed]),
        is_wide_(std::is_same_v<T, float> && cpu::use_avx512()),
        panel_width_(is_wide_ ? cpu::kWideColumns : cpu::kPanelColumns<T>),
        panel_stride_(panel_width_) {
    if (factor.transposed) matrix_ = matrix_.transposed();
    if (matrix_.col_stride != 1 || rows * factor.uses > kRowsWorthPacking) pack();
  }

  // Fills in all that concerns b.
  void multiply(cpu::PanelProduct<T> product, std::span<const cpu::Upcoming> upcoming) const {
    if constexpr (std::is_same_v<T, float>) {
      if (is_wide_) return multiply_wide(product, upcoming);
    }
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
  // A weight that multiplies no more rows than this is read where it is, if its rows are
  // contiguous.
  static constexpr int64_t kRowsWorthPacking = 64;
  static constexpr int64_t kPackingGrain = 1 << 14;
  // Longer sums are taken in parts, for accuracy.
  static constexpr int64_t kDeepestSum = 512;

  void multiply_wide(const cpu::PanelProduct<T>& p, std::span<const cpu::Upcoming> upcoming) const {
    cpu::Fetcher fetcher = cpu::fetcher_for(upcoming, p.m, width_, depth_);
    const T* panel = matrix_.data;
    for (int64_t column = 0; column < width_; column += panel_width_, panel += panel_stride_) {
      cpu::WideProduct piece{.m = p.m,
                             .n = std::min(panel_width_, width_ - column),
                             .k = 0,
                             .a = {},
                             .b = nullptr,
                             .b_stride = matrix_.row_stride,
                             .c = p.c + column,
                             .c_stride = p.c_stride,
                             .start = p.start ? p.start + column : nullptr,
                             .start_stride = p.start_stride};
      for (int64_t level = 0; level < depth_; level += kDeepestSum) {
        piece.k = std::min(kDeepestSum, depth_ - level);
        piece.a = {p.a + level, p.a_stride, 1};
        piece.b = panel + level * matrix_.row_stride;
        cpu::wide_gemm(piece, fetcher);
        piece.start = piece.c;
        piece.start_stride = piece.c_stride;
      }
    }
  }

  void pack() {
    constexpr int64_t kLine = cpu::kPanelColumns<T>;
    panel_width_ = std::min(panel_width_, cpu::divide_up(width_, kLine) * kLine);
    panel_stride_ = depth_ * panel_width_;
    const int64_t count = cpu::divide_up(width_, panel_width_);
    panels_ = Storage::allocate(count * panel_stride_ * sizeof(T), Device::cpu());
    T* const panels = static_cast<T*>(panels_.data());
    parallel_for(count, kPackingGrain / panel_stride_, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin * panel_width_; first < end * panel_width_;
           first += panel_width_) {
        OARLOCK_SIMD(cpu::pack_panel, T)(matrix_.from(0, first), depth_,
                                         std::min(panel_width_, width_ - first),
                                         panels + first * depth_, panel_width_);
      }
    });
    matrix_ = {panels, panel_width_, 1};
  }

  cpu::Matrix<T> matrix_;
  int64_t depth_;
  int64_t width_;
  bool is_wide_;
  int64_t panel_width_;
  int64_t panel_stride_;
  Storage panels_;
};

}  // namespace oarlock::autograd::rows
