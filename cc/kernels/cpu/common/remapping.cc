#include "cc/kernels/cpu/common/remapping.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/boxes.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/simd/run_loop.h"

namespace oarlock::cpu {
namespace {

// A table takes 8 bytes for each element that it picks, so a long one is made in pieces.
constexpr int64_t kLongestTable = 1 << 19;

int64_t wrap_around(int64_t index, int64_t size) {
  const int64_t rest = index % size;
  return rest < 0 ? rest + size : rest;
}

// Shorter rows are quicker through a table.
constexpr int64_t kLongRow = 16;
constexpr int64_t kRowsAtOnce = 64;
// A cell is what the unchanged last axes hold, such as a pixel's channels. Larger ones are worth a
// call of memcpy each.
constexpr int64_t kMostCellBytes = 64;

// A cell has from kBytes to twice as many, so two moves that may overlap cover it.
template <int64_t kBytes = kMostCellBytes / 2>
void copy_cells(const std::byte* from, int64_t cell_bytes, const RowRun& run, std::byte* to) {
  if constexpr (kBytes > 1) {
    if (cell_bytes < kBytes) return copy_cells<kBytes / 2>(from, cell_bytes, run, to);
  }
  const int64_t tail = cell_bytes - kBytes, stride = run.step * cell_bytes, length = run.length;
#pragma GCC unroll 4
  for (int64_t i = 0; i < length; ++i) {
    std::memcpy(to + i * cell_bytes, from + i * stride, kBytes);
    std::memcpy(to + i * cell_bytes + tail, from + i * stride + tail, kBytes);
  }
}

void copy_runs_of_cells(const std::byte* row, int64_t cell_bytes, const std::vector<RowRun>& runs,
                        std::byte* to) {
  for (const RowRun& run : runs) {
    const std::byte* from = row + run.first * cell_bytes;
    if (run.step == 1) {
      std::memcpy(to, from, run.length * cell_bytes);
    } else {
      const auto reverse = OARLOCK_SIMD(reverse_most_cells, std::byte);
      const int64_t done = run.step < 0 ? reverse(from, cell_bytes, run.length, to) : 0;
      copy_cells(from - done * cell_bytes, cell_bytes, {0, run.length - done, run.step},
                 to + done * cell_bytes);
    }
    to += run.length * cell_bytes;
  }
}

// Element i of each row of `out` is element sources[i] of that row of `x`, which is contiguous. One
// column at a time, since a loop along a short row would end as soon as it began.
void shuffle_short_rows(const Tensor& x, const Shape& sources, const Tensor& out) {
  constexpr int64_t kRowsInCache = 128;
  const int64_t size = x.shape().back(), length = std::ssize(sources);
  visit_word(x.dtype(), [&]<class Word>() {
    parallel_for(x.numel() / size, kMoveGrain / length + 1, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin; first < end; first += kRowsInCache) {
        const int64_t rows = std::min(kRowsInCache, end - first), gap = size, step = length;
        for (int64_t column = 0; column < step; ++column) {
          const Word* from = words<Word>(x) + first * gap + sources[column];
          Word* to = words<Word>(out) + first * step + column;
#pragma GCC unroll 4
          for (int64_t row = 0; row < rows; ++row) to[row * step] = from[row * gap];
        }
      }
    });
  });
}

}  // namespace

Remapping Remapping::tiled(const Tensor& x, const Shape& result) {
  Shape shape(result.size() - x.rank(), 1);
  shape.append(x.shape().begin(), x.shape().end());
  return {x.broadcast_to(shape), result, Shape(result.size(), 0), Edge::kWrap};
}

Remapping Remapping::flipped(const Tensor& x, const IntArray& axes) {
  Shape shifts(x.rank(), 0);
  for (size_t i = 0; i < axes.size() && x.rank() > 0; ++i) {
    shifts[normalize_axis(axes[i], x.rank())] = x.size(axes[i]) - 1;
  }
  return {x, x.shape(), shifts, Edge::kReflect};
}

Remapping Remapping::rolled(const Tensor& x, const IntArray& shifts, const IntArray& axes) {
  if (axes.empty() || x.rank() == 0) return rolled(reshaped(x, {x.numel()}), {shifts[0]}, {0});
  Shape total(x.rank(), 0);
  for (size_t i = 0; i < axes.size() && x.numel() > 0; ++i) {
    const int64_t axis = normalize_axis(axes[i], x.rank());
    total[axis] = wrap_around(total[axis] + shifts[i] % x.shape()[axis], x.shape()[axis]);
  }
  return {x, x.shape(), total, Edge::kWrap};
}

Remapping Remapping::padded(const Tensor& x, const Shape& result, const IntArray& paddings,
                            const std::string& mode) {
  Shape shifts;
  for (size_t axis = 0; axis < x.rank(); ++axis) shifts.push_back(paddings[2 * axis]);
  const Edge edge = mode == "reflect"     ? Edge::kReflect
                    : mode == "replicate" ? Edge::kReplicate
                                          : Edge::kWrap;
  return {x, result, shifts, edge};
}

[[gnu::always_inline]] inline int64_t Remapping::source(size_t axis, int64_t index) const {
  const int64_t last = x_.shape()[axis] - 1;
  const int64_t at = index - shifts_[axis];
  if (at >= 0 && at <= last) return at;
  if (edge_ == Edge::kReflect) return at < 0 ? -at : 2 * last - at;
  if (edge_ == Edge::kReplicate) return at < 0 ? 0 : last;
  return at < 0 && at + last >= -1 ? at + last + 1 : wrap_around(at, last + 1);
}

// Calls visit(a selection of x, the part of `values` that goes with it). Leading and trailing axes
// that map to themselves stay out of the tables.
template <class Visit>
void Remapping::for_each_piece(const Tensor& values, const Visit& visit) const {
  if (values.numel() == 0) return;
  size_t begin = 0;
  size_t end = x_.rank();
  while (begin < end && is_unchanged(begin)) ++begin;
  while (begin < end && is_unchanged(end - 1)) --end;
  if (begin == end) begin = end = 0;

  Shape mapped(result_.size(), 1);
  std::copy(result_.begin() + begin, result_.begin() + end, mapped.begin() + begin);
  const Tensor shaped = reshaped(values, result_);
  for (Boxes box(mapped, ~AxisSet{0}, kLongestTable); box.next();) {
    std::vector<Tensor> offsets;
    for (size_t axis = begin; axis < end; ++axis) {
      const int64_t first = box.start(axis);
      const int64_t count = box.size(axis);
      const int64_t stride = x_.strides()[axis];
      int64_t* table = offsets.emplace_back(Tensor::empty({count}, DType::INT64)).data<int64_t>();
      for (int64_t i = 0; i < count; ++i) table[i] = source(axis, first + i) * stride;
    }
    visit(Selection::grid(x_, begin, offsets), box.part(shaped));
  }
}

// Copies each row of the result as a few runs of a row of `x`. A row lies along the axis `last`,
// and is made of adjacent cells of `cell` elements.
void Remapping::read_rows(const Tensor& out, size_t last, int64_t cell) const {
  const int64_t length = result_[last], size = x_.shape()[last];
  std::vector<RowRun> runs;
  for (int64_t index = 0; index < length; index += runs.back().length) {
    const int64_t at = index - shifts_[last], from = source(last, index);
    const bool goes_forward = edge_ == Edge::kWrap || (at >= 0 && at < size);
    const int64_t reach = goes_forward ? size - from : at < 0 ? -at : length;
    const int64_t step = goes_forward ? 1 : edge_ == Edge::kReflect ? -1 : 0;
    runs.push_back({from, std::min(reach, length - index), step});
  }
  const int64_t width = length * cell;
  visit_word(x_.dtype(), [&]<class Word>() {
    parallel_for(out.numel() / width, kMoveGrain / width + 1, [&](int64_t begin, int64_t end) {
      // Only the first of some rows in a plane takes divisions.
      const int64_t height = last > 0 ? result_[last - 1] : 1;
      const int64_t row_stride = last > 0 ? x_.strides()[last - 1] : 0;
      for (int64_t row = begin; row < end;) {
        const Word* plane = words<Word>(x_);
        int64_t rest = row / height;
        for (size_t axis = std::max<size_t>(last, 1) - 1; axis-- > 0; rest /= result_[axis]) {
          plane += source(axis, rest % result_[axis]) * x_.strides()[axis];
        }
        const int64_t first = row % height;
        const int64_t count = std::min({kRowsAtOnce, height - first, end - row});
        int64_t starts[kRowsAtOnce];
        for (int64_t i = 0; i < count; ++i) {
          starts[i] = last > 0 ? source(last - 1, first + i) * row_stride : 0;
        }
        Word* to = words<Word>(out) + row * width;
        if (cell == 1) {
          OARLOCK_SIMD(copy_runs, Word)(plane, starts, count, runs.data(), std::ssize(runs), to);
        }
        for (int64_t i = 0; cell > 1 && i < count; ++i) {
          copy_runs_of_cells(reinterpret_cast<const std::byte*>(plane + starts[i]),
                             cell * sizeof(Word), runs,
                             reinterpret_cast<std::byte*>(to + i * width));
        }
        row += count;
      }
    });
  });
}

void Remapping::read(const Tensor& out) const {
  if (out.numel() == 0) return;
  const int64_t most_in_cell = kMostCellBytes / x_.element_size();
  int64_t cell = 1;
  for (size_t axis = x_.rank(); axis-- > 0 && cell <= most_in_cell && x_.strides()[axis] == cell;) {
    if (x_.shape()[axis] >= kLongRow) return read_rows(out, axis, cell);
    if (!is_unchanged(axis)) break;
    cell *= x_.shape()[axis];
  }
  size_t changed = 0;
  while (changed < x_.rank() && is_unchanged(changed)) ++changed;
  if (changed + 1 == x_.rank() && result_.back() < kLongRow && x_.is_contiguous()) {
    Shape sources;
    for (int64_t i = 0; i < result_.back(); ++i) sources.push_back(source(changed, i));
    return shuffle_short_rows(x_, sources, out);
  }
  for_each_piece(out, [](const Selection& selection, const Tensor& part) {
    if (part.is_contiguous()) return selection.read(part);
    const Tensor packed = Tensor::empty(part.shape(), part.dtype());
    selection.read(packed);
    copy_into(part, packed);
  });
}

void Remapping::sum_back(const Tensor& values) const {
  if (result_ == x_.shape()) {
    return for_each_piece(
        values, [](const Selection& selection, const Tensor& part) { selection.write(part); });
  }
  fill_with(x_, 0);
  for_each_piece(values,
                 [](const Selection& selection, const Tensor& part) { selection.add(part); });
}

}  // namespace oarlock::cpu
