#include "cc/kernels/cpu/common/listing.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

void count_into(int64_t* counts, int64_t size, const int64_t* bins, int64_t length) {
  for (int64_t i = 0; i < length; ++i) {
    const int64_t at = bins[i];
    OARLOCK_CHECK(at >= 0 && at < size, IndexError, "there is no bin ", at, " among ", size);
    ++counts[at];
  }
}

[[gnu::optimize("tree-vectorize", "vect-cost-model=dynamic")]] void list_run(
    int64_t row, int64_t first, int64_t length, int64_t* __restrict rows,
    int64_t* __restrict columns) {
  for (int64_t i = 0; i < length; ++i) rows[i] = row, columns[i] = first + i;
}

}  // namespace

Tensor occurrences(const Tensor& bins, int64_t size) {
  const Tensor dense = contiguous(bins), counts = Tensor::empty({size}, DType::INT64);
  fill_with(counts, 0);
  const int64_t* bin = dense.data<int64_t>();
  int64_t* count = counts.data<int64_t>();
  std::mutex adding;
  // A thread's table of its own must be small beside its share of the work.
  const int64_t grain = std::max(kMoveGrain, multiply_dims(size, 16));
  parallel_for(dense.numel(), grain, [&](int64_t begin, int64_t end) {
    if (end - begin == dense.numel()) return count_into(count, size, bin, end);
    std::vector<int64_t> own(size);
    count_into(own.data(), size, bin + begin, end - begin);
    const std::lock_guard lock(adding);
    for (int64_t at = 0; at < size; ++at) count[at] += own[at];
  });
  return counts;
}

Tensor even_bins(const Tensor& x, const Tensor& edges) {
  const Tensor dense = contiguous(x.alias()), bins = Tensor::empty({x.numel()}, DType::INT64);
  parallel_for(x.numel(), kStretch, [&](int64_t begin, int64_t end) {
    const double* edge = edges.data<double>();
    const int64_t count = edges.numel() - 1;
    const double low = edge[0], high = edge[count], last = count - 1, scale = count / (high - low);
    const auto bin_of = [=](double value) -> int64_t {
      if (!(value >= low && value <= high)) return count;
      const auto guess = static_cast<int64_t>(std::min(last, (value - low) * scale));
      if (edge[guess] <= value && value < edge[guess + 1]) return guess;
      return std::upper_bound(edge + 1, edge + count, value) - (edge + 1);
    };
    Window<double> window(dense);
    for_each_stretch_of(begin, end, [&](int64_t start, int64_t length) {
      const double* values = window.read(start, length);
      std::transform(values, values + length, bins.data<int64_t>() + start, bin_of);
    });
  });
  return bins;
}

Tensor places_of_runs(const Tensor& matrix) {
  struct Run {
    int64_t first, length;
    int64_t listed_at;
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
    runs.push_back({first - row, first_of(first, row + width, false) - first, total});
    total += runs.back().length;
  }
  const Tensor places = Tensor::empty({2, total}, DType::INT64);
  const int64_t grain = kMoveGrain / (dense.size(1) + 1);
  parallel_for(std::ssize(runs), grain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      int64_t* rows = places.data<int64_t>() + runs[row].listed_at;
      list_run(row, runs[row].first, runs[row].length, rows, rows + total);
    }
  });
  return places;
}

}  // namespace oarlock::cpu
