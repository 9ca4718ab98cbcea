#include "cc/kernels/cpu/common/pooling.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/boxes.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/patches.h"
#include "cc/kernels/cpu/common/reduce.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kPoolGrain = 1 << 14;
// About how many panels of the input a patch of windows reads.
constexpr int64_t kPatchPixels = 768;
// The panels of a larger window would take too much memory.
constexpr int64_t kLargestPanelWindow = 1 << 16;
// The mean of a whole plane of this size is quicker taken along the plane.
constexpr int64_t kLeastRowToReduce = 128;

int64_t longest(const std::vector<PoolSpan>& spans) {
  int64_t length = 0;
  for (const PoolSpan& span : spans) length = std::max(length, span.end - span.begin);
  return length;
}

// The part of an input of `size` that some of the spans cover.
Interval reach_of(const std::vector<PoolSpan>& spans, Interval some, int64_t size) {
  return {std::min(spans[some.begin].begin, size), std::min(spans[some.end - 1].end, size)};
}

// Planes are the channels of one image.
template <class T>
struct Pooling {
  const PoolSpans& spans;
  Images input, output;
  const T* x;
  T* out;
  int64_t* mask;  // Null for means.

  void run() const {
    const bool places_fit = mask == nullptr || input.area() >> std::numeric_limits<T>::digits == 0;
    if (places_fit && longest(spans.rows) * longest(spans.columns) <= kLargestPanelWindow) {
      return by_panels();
    }
    const int64_t windows = output.plane(1, 0);
    parallel_for(windows, 1, [&](int64_t begin, int64_t end) {
      for (int64_t window = begin; window < end; ++window) one_by_one(window);
    });
  }

  void by_panels() const {
    const Patches patches(output, divide_up(kPatchPixels, divide_up(input.area(), output.area())),
                          /*least_rows=*/1);
    const int64_t items = divide_up(input.channels, kPanel<T>) * patches.count();
    const int64_t grain = items * kPoolGrain / input.plane(1, 0);
    parallel_for(items, grain, [&](int64_t begin, int64_t end) {
      PanelBuffer<T> source, results, places, place_rows;
      for (int64_t item = begin; item < end; ++item) {
        const Interval lanes = Interval{0, input.channels}.piece(item / patches.count(), kPanel<T>);
        const Patch patch = patches[item % patches.count()];
        const Patch reach{patch.images, reach_of(spans.rows, patch.rows, input.height),
                          reach_of(spans.columns, patch.columns, input.width)};
        // The loops read whole panels.
        T* panels =
            lanes.size() < kPanel<T> ? source.zeros(reach.area()) : source.reserve(reach.area());
        to_panels(x, input, reach, lanes, panels);
        OARLOCK_SIMD(pool_panels, T)
        ({panels,
          reach.columns.size(),
          lanes.size(),
          {&spans.rows[patch.rows.begin], patch.rows.size(), reach.rows.begin},
          {&spans.columns[patch.columns.begin], patch.columns.size(), reach.columns.begin},
          results.reserve(patch.area()),
          mask != nullptr ? places.reserve(patch.area()) : nullptr,
          input.width});
        from_panels(results.data(), output, patch, lanes, out);
        if (mask != nullptr)
          store_mask(places.data(), patch, lanes, place_rows.reserve(patch.area()));
      }
    });
  }

  void store_mask(const T* panels, Patch patch, Interval lanes, T* rows) const {
    OARLOCK_SIMD(deinterleave, T)(panels, {lanes.size(), patch.area(), patch.area()}, rows);
    const int64_t width = output.width;
    // Whole rows are one run.
    const int64_t step = patch.columns.size() == width ? patch.rows.size() : 1;
    const int64_t length = step * patch.columns.size();
    for (int64_t plane = lanes.begin; plane < lanes.end; ++plane) {
      for (int64_t y = patch.rows.begin; y < patch.rows.end; y += step, rows += length) {
        std::copy_n(rows, length, mask + output.plane(0, plane) + y * width + patch.columns.begin);
      }
    }
  }

  void one_by_one(int64_t window) const {
    const T* plane = x + input.plane(0, window / output.area());
    const PoolSpan rows = spans.rows[window / output.width % output.height];
    const PoolSpan columns = spans.columns[window % output.width];
    const auto for_each_place = [&](auto visit) {
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        for (int64_t i = columns.begin; i < columns.end; ++i) visit(y * input.width + i);
      }
    };
    if (mask == nullptr) {
      double sum = 0;
      for_each_place([&](int64_t i) { sum += plane[i]; });
      out[window] = static_cast<T>(sum / static_cast<double>(rows.divisor * columns.divisor));
      return;
    }
    int64_t best = kNoPlace;
    T largest = std::numeric_limits<T>::lowest();
    for_each_place([&](int64_t i) {
      if (best == kNoPlace || plane[i] > largest || plane[i] != plane[i]) largest = plane[best = i];
    });
    out[window] = largest;
    mask[window] = best;
  }
};

// Takes means if `mask` is null.
void pool(const Tensor& x, const PoolSpans& spans, const Tensor& out,
          const Tensor* mask = nullptr) {
  const auto planes_of = [](const Tensor& images) {
    return reshaped(images, {1, images.size(0) * images.size(1), images.size(2), images.size(3)});
  };
  const auto images_of = [](const Tensor& planes) {
    return Images{1, planes.size(1), planes.size(2), planes.size(3)};
  };
  const Tensor planes = planes_of(x);
  for (Boxes box = Boxes::to_widen_along(planes, 1); box.next();) {
    const Tensor input = widened(box.part(planes));
    const WideResult result(box.part(planes_of(out)));
    const Images output = images_of(result.wide());
    int64_t* places = mask ? mask->data<int64_t>() + output.plane(0, box.start(1)) : nullptr;
    visit_compute_float(x.dtype(), [&]<class T>() {
      Pooling<T>{spans, images_of(input), output, input.data<T>(), result.wide().data<T>(), places}
          .run();
    });
    result.finish();
  }
}

}  // namespace

void max_pool2d(const Tensor& x, const IntArray& kernel_size, const IntArray& stride,
                const IntArray& padding, bool ceil_mode, bool same, Tensor* out, Tensor* mask) {
  if (out->numel() == 0) return;
  const Windows windows = pooling_windows(x.shape(), kernel_size, stride, padding, ceil_mode, same);
  pool(x, sliding_spans(windows, true), *out, mask);
}

void avg_pool2d(const Tensor& x, const IntArray& kernel_size, const IntArray& stride,
                const IntArray& padding, bool ceil_mode, bool same, bool exclusive, int divisor,
                Tensor* out) {
  if (out->numel() == 0) return;
  const Windows windows = pooling_windows(x.shape(), kernel_size, stride, padding, ceil_mode, same);
  pool(x, sliding_spans(windows, exclusive, divisor), *out);
}

void adaptive_max_pool2d(const Tensor& x, Tensor* out, Tensor* mask) {
  if (out->numel() > 0) pool(x, adaptive_spans(x.shape(), out->shape()), *out, mask);
}

void adaptive_avg_pool2d(const Tensor& x, Tensor* out) {
  if (out->numel() == 0) return;
  if (out->size(2) * out->size(3) == 1 && x.size(2) * x.size(3) >= kLeastRowToReduce) {
    return copy_into(*out, mean_of(x, reduced_axes({2, 3}, x.rank()), compute_dtype(x.dtype())));
  }
  pool(x, adaptive_spans(x.shape(), out->shape()), *out);
}

}  // namespace oarlock::cpu
