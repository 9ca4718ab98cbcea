#include "cc/kernels/cpu/common/pooling.h"

#include <limits>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kPoolGrain = 1 << 14;

// Writes pool(plane, its width, rows, columns, offset in the result) for every window.
template <class T, class Pool>
void for_each_window(const Tensor& x, const PoolSpans& spans, const Tensor& out, Pool pool) {
  const Tensor images = contiguous(x);
  const int64_t width = x.size(3);
  const int64_t area = x.size(2) * width;
  const auto windows = static_cast<int64_t>(spans.rows.size() * spans.columns.size());
  parallel_for(x.numel() / area, kPoolGrain / area + 1, [&](int64_t begin, int64_t end) {
    Window<T> from(images), to(out);
    int64_t position = begin * windows;
    for (int64_t i = begin; i < end; ++i) {
      const T* plane = from.read(i * area, area);
      T* result = to.write(position, windows);
      for (const PoolSpan& rows : spans.rows) {
        for (const PoolSpan& columns : spans.columns) {
          *result++ = pool(plane, width, rows, columns, position++);
        }
      }
    }
  });
}

void pool_largest(const Tensor& x, const PoolSpans& spans, const Tensor& out, const Tensor& mask) {
  visit_compute_float(x.dtype(), [&]<class T>() {
    int64_t* places = mask.data<int64_t>();
    for_each_window<T>(
        x, spans, out,
        [=](const T* plane, int64_t width, PoolSpan rows, PoolSpan columns, int64_t at) {
          if (rows.begin == rows.end || columns.begin == columns.end) [[unlikely]] {
            places[at] = kNoPlace;
            return std::numeric_limits<T>::lowest();
          }
          int64_t best = rows.begin * width + columns.begin;
          T largest = plane[best];
          for (int64_t y = rows.begin; y < rows.end; ++y) {
            for (int64_t i = y * width + columns.begin; i < y * width + columns.end; ++i) {
              const bool wins = (plane[i] > largest) | (plane[i] != plane[i]);
              best += (i - best) & -static_cast<int64_t>(wins);  // A branch would be mispredicted.
              largest = plane[best];
            }
          }
          places[at] = best;
          return largest;
        });
  });
}

void pool_mean(const Tensor& x, const PoolSpans& spans, const Tensor& out) {
  visit_compute_float(x.dtype(), [&]<class T>() {
    for_each_window<T>(
        x, spans, out,
        [=](const T* plane, int64_t width, PoolSpan rows, PoolSpan columns, int64_t) {
          double sum = 0;
          for (int64_t y = rows.begin; y < rows.end; ++y) {
            for (int64_t i = columns.begin; i < columns.end; ++i) sum += plane[y * width + i];
          }
          return static_cast<T>(sum / static_cast<double>(rows.divisor * columns.divisor));
        });
  });
}

}  // namespace

void max_pool2d(const Tensor& x, const IntArray& kernel_size, const IntArray& stride,
                const IntArray& padding, bool ceil_mode, bool same, Tensor* out, Tensor* mask) {
  if (out->numel() == 0) return;
  const Windows windows = pooling_windows(x.shape(), kernel_size, stride, padding, ceil_mode, same);
  pool_largest(x, sliding_spans(windows, true), *out, *mask);
}

void avg_pool2d(const Tensor& x, const IntArray& kernel_size, const IntArray& stride,
                const IntArray& padding, bool ceil_mode, bool same, bool exclusive, int divisor,
                Tensor* out) {
  if (out->numel() == 0) return;
  const Windows windows = pooling_windows(x.shape(), kernel_size, stride, padding, ceil_mode, same);
  pool_mean(x, sliding_spans(windows, exclusive, divisor), *out);
}

void adaptive_max_pool2d(const Tensor& x, Tensor* out, Tensor* mask) {
  if (out->numel() > 0) pool_largest(x, adaptive_spans(x.shape(), out->shape()), *out, *mask);
}

void adaptive_avg_pool2d(const Tensor& x, Tensor* out) {
  if (out->numel() > 0) pool_mean(x, adaptive_spans(x.shape(), out->shape()), *out);
}

}  // namespace oarlock::cpu
