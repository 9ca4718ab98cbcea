#include "cc/kernels/cpu/common/pooling.h"

#include <algorithm>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// Calls visit(a zeroed plane of x_grad, the gradients of its windows, their offset) for each plane.
template <class T, class Visit>
void for_each_plane(const Tensor& out_grad, const Tensor& x_grad, Visit visit) {
  const Tensor incoming = contiguous(out_grad);
  const int64_t area = x_grad.size(2) * x_grad.size(3);
  const int64_t windows = out_grad.size(2) * out_grad.size(3);
  parallel_for(x_grad.numel() / area, kMoveGrain / area + 1, [&](int64_t begin, int64_t end) {
    Window<T> from(incoming), to(x_grad);
    for (int64_t i = begin; i < end; ++i) {
      T* plane = to.write(i * area, area);
      std::fill_n(plane, area, T{0});
      visit(plane, from.read(i * windows, windows), i * windows);
    }
  });
}

void spread_evenly(const Tensor& out_grad, const PoolSpans& spans, const Tensor& x_grad) {
  const int64_t width = x_grad.size(3);
  visit_compute_float(out_grad.dtype(), [&]<class T>() {
    for_each_plane<T>(out_grad, x_grad, [&](T* plane, const T* gradient, int64_t) {
      int64_t untouched = 0;
      for (const PoolSpan& rows : spans.rows) {
        // The rows that no earlier window has reached get equal sums: one is added up, and copied.
        const int64_t summed = std::min(std::max(rows.begin, untouched) + 1, rows.end);
        for (const PoolSpan& columns : spans.columns) {
          const T share = *gradient++ / static_cast<T>(rows.divisor * columns.divisor);
          for (int64_t y = rows.begin; y < summed; ++y) {
            for (int64_t i = columns.begin; i < columns.end; ++i) plane[y * width + i] += share;
          }
        }
        for (int64_t y = summed; y < rows.end; ++y) {
          std::copy_n(plane + (summed - 1) * width, width, plane + y * width);
        }
        untouched = rows.end;
      }
    });
  });
}

}  // namespace

void max_pool2d_grad(const Tensor& mask, const Tensor& out_grad, Tensor* x_grad) {
  if (!x_grad || x_grad->numel() == 0) return;
  const Tensor winners = contiguous(mask);
  const int64_t area = x_grad->size(2) * x_grad->size(3);
  const int64_t windows = mask.size(2) * mask.size(3);
  visit_compute_float(out_grad.dtype(), [&]<class T>() {
    for_each_plane<T>(out_grad, *x_grad, [&](T* plane, const T* gradients, int64_t first_window) {
      const int64_t* places = winners.data<int64_t>() + first_window;
      for (int64_t i = 0; i < windows; ++i) {
        const int64_t place = places[i];
        if (place == kNoPlace) continue;
        OARLOCK_CHECK(place >= 0 && place < area, IndexError, "the mask holds ", place,
                      ", which is outside a plane of ", area, " elements");
        plane[place] += gradients[i];
      }
    });
  });
}

void avg_pool2d_grad(const Tensor& out_grad, const IntArray& kernel_size, const IntArray& stride,
                     const IntArray& padding, bool ceil_mode, bool same, bool exclusive,
                     int divisor, Tensor* x_grad) {
  if (!x_grad || x_grad->numel() == 0) return;
  const Windows windows =
      pooling_windows(x_grad->shape(), kernel_size, stride, padding, ceil_mode, same);
  spread_evenly(out_grad, sliding_spans(windows, exclusive, divisor), *x_grad);
}

void adaptive_avg_pool2d_grad(const Tensor& out_grad, Tensor* x_grad) {
  if (!x_grad) return;
  if (out_grad.numel() == 0) return fill_with(*x_grad, 0);
  spread_evenly(out_grad, adaptive_spans(x_grad->shape(), out_grad.shape()), *x_grad);
}

}  // namespace oarlock::cpu
