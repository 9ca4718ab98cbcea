#include "cc/kernels/cpu/common/reduce.h"

#include <algorithm>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/layouts.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kGrainElements = 65536;
// Longer runs are cut into chunks of a fixed size, whose results are reduced in turn. That spreads
// them over threads, and keeps the rounding error of a sum logarithmic in its length.
constexpr int64_t kChunkOfRow = 16384;
constexpr int64_t kChunkOfColumn = 128;
constexpr int64_t kColumnsAtOnce = 2048;

// Dense memory as [outer, extent, inner], to be reduced along `extent`.
struct Groups {
  Tensor memory;
  int64_t outer = 1;
  int64_t extent = 1;
  int64_t inner = 1;
};

// Whether x's own memory, taken in order of stride, has that form with its kept axes in order.
bool find_groups(const Tensor& x, AxisSet axes, Groups* groups) {
  Shape order;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] == 1) continue;
    int64_t* place = order.end();
    while (place != order.begin() && x.strides()[place[-1]] < x.strides()[axis]) --place;
    order.insert(place, axis);
  }
  *groups = {x};
  int64_t stride = x.numel();
  int64_t last_kept = -1;
  for (int64_t axis : order) {
    const int64_t size = x.shape()[axis];
    stride /= size;
    if (x.strides()[axis] != stride) return false;
    if (has_axis(axes, axis)) {
      if (groups->inner > 1) return false;
      groups->extent *= size;
    } else {
      if (axis < last_kept) return false;
      last_kept = axis;
      (groups->extent > 1 ? groups->inner : groups->outer) *= size;
    }
  }
  return true;
}

Groups group(const Tensor& x, AxisSet axes) {
  Groups groups;
  if (find_groups(x, axes, &groups)) return groups;
  Shape shape;
  Shape strides;
  for (const bool reduced : {false, true}) {
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      if (has_axis(axes, axis) != reduced) continue;
      shape.push_back(x.shape()[axis]);
      strides.push_back(x.strides()[axis]);
    }
  }
  const int64_t extent = reduced_count(x.shape(), axes);
  return {contiguous(x.as_strided(shape, strides, x.offset())), x.numel() / extent, extent, 1};
}

// Writes [outer, chunks] results.
void reduce_rows(ReduceLoops loops, const Groups& groups, int64_t chunks, std::byte* out) {
  const int64_t size = groups.memory.element_size();
  const std::byte* x = groups.memory.bytes();
  const int64_t extent = groups.extent;
  const int64_t grain = kGrainElements / std::clamp<int64_t>(extent, 16, kChunkOfRow);
  parallel_for(groups.outer * chunks, grain, [&](int64_t begin, int64_t end) {
    if (chunks == 1) {
      return loops.each_row(x + begin * extent * size, end - begin, extent, extent,
                            out + begin * size);
    }
    for (int64_t task = begin; task < end; ++task) {
      const int64_t start = task % chunks * kChunkOfRow;
      loops.each_row(x + (task / chunks * extent + start) * size, 1,
                     std::min(kChunkOfRow, extent - start), 0, out + task * size);
    }
  });
}

// Writes [outer, chunks, inner] results.
void reduce_columns(ReduceLoops loops, const Groups& groups, int64_t chunks, std::byte* out) {
  const int64_t size = groups.memory.element_size();
  const std::byte* x = groups.memory.bytes();
  const int64_t inner = groups.inner;
  const int64_t bands = divide_up(inner, kColumnsAtOnce);
  const int64_t task_elements =
      std::min(groups.extent, kChunkOfColumn) * std::clamp<int64_t>(inner, 16, kColumnsAtOnce);
  parallel_for(groups.outer * chunks * bands, kGrainElements / task_elements,
               [&](int64_t begin, int64_t end) {
                 for (int64_t task = begin; task < end; ++task) {
                   const int64_t column = task % bands * kColumnsAtOnce;
                   const int64_t result = task / bands;
                   const int64_t start = result % chunks * kChunkOfColumn;
                   const int64_t row = result / chunks * groups.extent + start;
                   loops.each_column(x + (row * inner + column) * size,
                                     std::min(kChunkOfColumn, groups.extent - start),
                                     std::min(kColumnsAtOnce, inner - column), inner,
                                     out + (result * inner + column) * size);
                 }
               });
}

void reduce_groups(ReduceLoops loops, const Groups& groups, const Tensor& out) {
  const bool along_rows = groups.inner == 1;
  const auto step = along_rows ? &reduce_rows : &reduce_columns;
  const int64_t chunks = divide_up(groups.extent, along_rows ? kChunkOfRow : kChunkOfColumn);
  if (chunks == 1) return step(loops, groups, 1, out.bytes());
  const Tensor partial = Tensor::empty({groups.outer, chunks, groups.inner}, out.dtype());
  step(loops, groups, chunks, partial.bytes());
  reduce_groups(loops, {partial, groups.outer, chunks, groups.inner}, out);
}

}  // namespace

void reduce_with(ReduceLoops (*find)(DType), const Tensor& x, AxisSet axes, const Tensor& out) {
  if (out.numel() == 0) return;
  const Tensor converted = to_dtype(x, out.dtype());
  const ReduceLoops loops = find(out.dtype());
  if (loops.each_row == nullptr) {
    const Tensor wide =
        Tensor::empty(out.shape(), is_floating(out.dtype()) ? DType::FLOAT32 : DType::INT64);
    reduce_with(find, converted, axes, wide);
    return copy_into(out, wide);
  }
  if (x.numel() == 0) return loops.each_row(out.bytes(), out.numel(), 0, 0, out.bytes());
  reduce_groups(loops, group(converted, axes), out);
}

Tensor mean_of(const Tensor& x, AxisSet axes, DType dtype) {
  Tensor mean = reduced<Reduction::kSum>(x, axes, dtype);
  map<Loop::divide>({mean, reduced_count(x.shape(), axes)}, mean);
  return mean;
}

bool all_true(const Tensor& x) {
  return *reduced<Reduction::kMin>(truth_of(x), ~AxisSet{0}, DType::BOOL).data<bool>();
}

}  // namespace oarlock::cpu
