#include "cc/kernels/cpu/channels_last/pooling.h"

#include <algorithm>
#include <limits>

#include "cc/core/parallel.h"

namespace oarlock::cpu::channels_last {

void pool(Pool kind, const Images& in, const PoolSpans& spans, const Images& out) {
  constexpr int64_t kElementsPerTask = 1 << 15;
  const auto largest = OARLOCK_SIMD(find_largest, float);
  const auto mean = OARLOCK_SIMD(find_mean, float);
  const float of_nothing = kind == Pool::MEAN ? 0 : std::numeric_limits<float>::lowest();
  const int64_t lines = out.count * out.height;
  parallel_for(lines, kElementsPerTask * lines / in.size(), [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const PoolSpan& rows = spans.rows[line % out.height];
      const int64_t image = line / out.height;
      float* pixel = out.data + line * out.width * out.channels;
      for (const PoolSpan& columns : spans.columns) {
        if (rows.begin == rows.end || columns.begin == columns.end) {
          std::fill_n(pixel, out.channels, of_nothing);
        } else {
          const Patch patch{.corner = in.data + in.offset(image, rows.begin, columns.begin),
                            .rows = rows.end - rows.begin,
                            .columns = columns.end - columns.begin,
                            .channels = in.channels,
                            .row_stride = in.width * in.channels,
                            .column_stride = in.channels};
          const double share = 1 / static_cast<double>(rows.divisor * columns.divisor);
          kind == Pool::MEAN ? mean(patch, share, pixel) : largest(patch, pixel);
        }
        pixel += out.channels;
      }
    }
  });
}

}  // namespace oarlock::cpu::channels_last
