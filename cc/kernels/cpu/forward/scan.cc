#include <functional>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {
namespace {

// Each step waits for the one before, so it takes longer than a move.
constexpr int64_t kScanGrain = kMoveGrain / 4;

// Floats are carried as double, so that a long sum stays accurate, and integers as unsigned, so
// that overflow wraps.
template <class T, class Combine>
void scan_blocks(const T* values, T* results, const Lanes& lanes, int64_t blocks, int identity,
                 Combine combine) {
  using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
  const auto advance = [=](Total& total, int64_t at) {
    total = combine(total, convert_element<Total>(values[at]));
    results[at] = convert_element<T>(total);
  };
  const int64_t size = lanes.size, inner = lanes.inner;
  if (inner == 1) {
    // One lane's steps fill the waits of the other's.
    const int64_t pairs = blocks / 2;
    for (int64_t start = 0; start < pairs * size; start += size) {
      Total first = identity, second = identity;
      for (int64_t i = start; i < start + size; ++i) {
        advance(first, i);
        advance(second, i + pairs * size);
      }
    }
    Total total = identity;
    for (int64_t i = 2 * pairs * size; i < blocks * size; ++i) advance(total, i);
    return;
  }
  std::vector<Total> totals;
  for (int64_t block = 0, at = 0; block < blocks; ++block) {
    totals.assign(inner, identity);
    for (int64_t i = 0; i < size; ++i) {
      for (int64_t j = 0; j < inner; ++j) advance(totals[j], at++);
    }
  }
}

template <class Combine>
void scan(const Tensor& x, const IntArray& axis, int identity, Combine combine, const Tensor& out) {
  if (out.numel() == 0) return;
  const bool ready = x.is_contiguous() && x.dtype() == out.dtype();
  if (!ready) copy_into(reshaped(out, x.shape()), x);
  const Tensor& input = ready ? x : out;
  const Lanes lanes(x.shape(), axis);
  const int64_t block = lanes.size * lanes.inner;
  const auto scan_as = [&]<class T>() {
    parallel_for(lanes.outer, kScanGrain / block + 1, [&](int64_t begin, int64_t end) {
      const int64_t at = begin * block;
      scan_blocks(words<T>(input) + at, words<T>(out) + at, lanes, end - begin, identity, combine);
    });
  };
  is_floating(out.dtype()) ? visit_floating(out.dtype(), scan_as)
                           : visit_word(out.dtype(), scan_as);
}

}  // namespace

void cumsum(const Tensor& x, const IntArray& axis, Tensor* out) {
  scan(x, axis, 0, std::plus<>(), *out);
}

void cumprod(const Tensor& x, const IntArray& dim, Tensor* out) {
  scan(x, dim, 1, std::multiplies<>(), *out);
}

}  // namespace oarlock::cpu
