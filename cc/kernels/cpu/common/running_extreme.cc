#include "cc/kernels/cpu/common/running_extreme.h"

#include <algorithm>

#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// Most elements set no record, so the inner loop only repeats the last.
template <class T, class IsRecord>
void follow_row(const T* values, int64_t count, T* extremes, int64_t* places, IsRecord is_record) {
  for (int64_t i = 0; i < count;) {
    const int64_t place = i;
    const T best = values[i];
    do {
      extremes[i] = best;
      places[i] = place;
    } while (++i < count && !is_record(values[i], best));
  }
}

template <class T, class IsRecord>
void follow_block(const T* values, const Lanes& lanes, T* extremes, int64_t* places,
                  IsRecord is_record) {
  const int64_t inner = lanes.inner;
  if (inner == 1) return follow_row(values, lanes.size, extremes, places, is_record);
  std::copy_n(values, inner, extremes);
  std::fill_n(places, inner, 0);
  for (int64_t i = 1; i < lanes.size; ++i) {
    values += inner;
    extremes = std::copy_n(extremes, inner, extremes + inner) - inner;
    places = std::copy_n(places, inner, places + inner) - inner;
    for (int64_t j = 0; j < inner; ++j) {
      if (!is_record(values[j], extremes[j])) continue;
      extremes[j] = values[j];
      places[j] = i;
    }
  }
}

}  // namespace

RunningExtremes running_extremes(Extreme extreme, const Tensor& x, int axis) {
  const Tensor values = widened(x.alias());
  const RunningExtremes found{Tensor::empty(x.shape(), values.dtype()),
                              Tensor::empty(x.shape(), DType::INT64)};
  if (x.numel() == 0) return found;
  const Lanes lanes(x.shape(), axis);
  const int64_t block = lanes.size * lanes.inner;
  visit_dtype<float, double, int32_t, int64_t>(values.dtype(), [&]<class T>() {
    parallel_for(lanes.outer, kMoveGrain / block + 1, [&](int64_t begin, int64_t end) {
      for (int64_t at = begin * block; at < end * block; at += block) {
        const auto follow = [&](auto is_record) {
          follow_block(values.data<T>() + at, lanes, found.values.data<T>() + at,
                       found.places.data<int64_t>() + at, is_record);
        };
        if (extreme == Extreme::kLargest) {
          follow([](T value, T best) { return value >= best || value != value; });
        } else {
          follow([](T value, T best) { return value <= best || value != value; });
        }
      }
    });
  });
  return found;
}

}  // namespace oarlock::cpu
