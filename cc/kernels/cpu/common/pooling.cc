#include "cc/kernels/cpu/common/pooling.h"

#include <algorithm>

namespace oarlock::cpu {
namespace {

std::vector<PoolSpan> spans_of(const WindowAxis& axis, bool exclusive) {
  std::vector<PoolSpan> spans(axis.output);
  for (int64_t i = 0; i < axis.output; ++i) {
    const int64_t start = axis.start(i);
    const int64_t stop = std::min(start + axis.kernel, axis.input + axis.pad_after);
    const int64_t begin = std::max<int64_t>(start, 0);
    const int64_t end = std::max(std::min(stop, axis.input), begin);
    spans[i] = {begin, end, std::max<int64_t>(exclusive ? end - begin : stop - start, 1)};
  }
  return spans;
}

std::vector<PoolSpan> spans_of(int64_t input, int64_t output) {
  std::vector<PoolSpan> spans(output);
  for (int64_t i = 0; i < output; ++i) {
    const int64_t begin = multiply_dims(i, input) / output;
    const int64_t end = (multiply_dims(i + 1, input) - 1) / output + 1;
    spans[i] = {begin, end, end - begin};
  }
  return spans;
}

}  // namespace

PoolSpans sliding_spans(const Windows& windows, bool exclusive, int divisor) {
  PoolSpans spans{spans_of(windows.rows, exclusive), spans_of(windows.columns, exclusive)};
  if (divisor != 0) {
    for (PoolSpan& span : spans.rows) span.divisor = divisor;
    for (PoolSpan& span : spans.columns) span.divisor = 1;
  }
  return spans;
}

PoolSpans adaptive_spans(const Shape& x, const Shape& out) {
  return {spans_of(x[2], out[2]), spans_of(x[3], out[3])};
}

}  // namespace oarlock::cpu
