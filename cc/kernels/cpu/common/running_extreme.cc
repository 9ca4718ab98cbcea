#include "cc/kernels/cpu/common/running_extreme.h"

#include <algorithm>
#include <vector>

#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {

Tensor places_of_running(Extreme extreme, const Tensor& x, int axis) {
  const Tensor values = widened(x.alias());
  const Tensor places = Tensor::empty(x.shape(), DType::INT64);
  if (x.numel() == 0) return places;
  const Lanes lanes(x.shape(), axis);
  const int64_t inner = lanes.inner, block = lanes.size * inner;
  visit_dtype<float, double, int32_t, int64_t>(values.dtype(), [&]<class T>() {
    const auto is_record = [extreme](T value, T best) {
      return (extreme == Extreme::kLargest ? value >= best : value <= best) || value != value;
    };
    parallel_for(lanes.outer, kMoveGrain / block + 1, [&](int64_t begin, int64_t end) {
      std::vector<T> best(inner);
      for (int64_t start = begin * block; start < end * block; start += block) {
        const T* from = values.data<T>() + start;
        int64_t* to = places.data<int64_t>() + start;
        if (inner == 1) {
          for (int64_t i = 0, place = 0; i < lanes.size; to[i++] = place) {
            if (is_record(from[i], from[place])) [[unlikely]]
              place = i;
          }
          continue;
        }
        std::copy_n(from, inner, best.begin());
        std::fill_n(to, inner, 0);
        for (int64_t i = 1; i < lanes.size; ++i) {
          from += inner;
          to = std::copy_n(to, inner, to + inner) - inner;
          for (int64_t j = 0; j < inner; ++j) {
            if (!is_record(from[j], best[j])) continue;
            best[j] = from[j];
            to[j] = i;
          }
        }
      }
    });
  });
  return places;
}

}  // namespace oarlock::cpu
