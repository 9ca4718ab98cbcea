#include "cc/kernels/cpu/common/listing.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "cc/core/copy.h"

namespace oarlock::cpu {

Tensor occurrences(const Tensor& bins, int64_t size) {
  const Tensor dense = contiguous(bins), counts = Tensor::empty({size}, DType::INT64);
  fill_with(counts, 0);
  const int64_t* bin = dense.data<int64_t>();
  int64_t* count = counts.data<int64_t>();
  for (int64_t i = 0, end = dense.numel(); i < end; ++i) {
    const int64_t at = bin[i];
    OARLOCK_CHECK(at >= 0 && at < size, IndexError, "there is no bin ", at, " among ", size);
    ++count[at];
  }
  return counts;
}

Tensor places_of_runs(const Tensor& matrix) {
  struct Run {
    int64_t first, length;
  };
  const Tensor dense = contiguous(matrix);
  const auto first_of = [](const std::byte* begin, const std::byte* end, bool wanted) {
    const void* found = std::memchr(begin, wanted, end - begin);
    return found ? static_cast<const std::byte*>(found) : end;
  };
  std::vector<Run> runs;
  int64_t total = 0;
  for (int64_t start = 0, width = dense.size(1); start < dense.numel(); start += width) {
    const std::byte* row = dense.bytes() + start;
    const std::byte* first = first_of(row, row + width, true);
    runs.push_back({first - row, first_of(first, row + width, false) - first});
    total += runs.back().length;
  }
  const Tensor places = Tensor::empty({2, total}, DType::INT64);
  int64_t* next = places.data<int64_t>();
  for (int64_t row = 0; const Run& run : runs) {
    std::iota(next + total, next + total + run.length, run.first);
    next = std::fill_n(next, run.length, row++);
  }
  return places;
}

}  // namespace oarlock::cpu
