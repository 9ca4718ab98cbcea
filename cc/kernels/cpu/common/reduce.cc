#include "cc/kernels/cpu/common/reduce.h"

#include <algorithm>
#include <utility>

#include "cc/core/copy.h"
#include "cc/core/host_copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/half_arithmetic.h"
#include "cc/kernels/cpu/common/layouts.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kGrainElements = 65536;
// Longer runs are cut into chunks of a fixed size, whose results are reduced in turn. That spreads
// them over threads, and keeps the rounding error of a sum logarithmic in its length.
constexpr int64_t kChunkOfRow = 16384;
// The same for rows that are converted, so that a chunk stays in the first-level cache.
constexpr int64_t kChunkOfConvertedRow = 4096;
constexpr int64_t kLongRow = 256;
constexpr int64_t kChunkOfColumn = 128;
constexpr int64_t kColumnsAtOnce = 2048;

// Axes that count as one.
struct Run {
  // Whether the axis goes on where these end.
  bool extend(int64_t axis_size, int64_t axis_stride) {
    if (size == 1) stride = axis_stride;
    if (axis_stride != stride * size) return false;
    size *= axis_size;
    return true;
  }

  int64_t size = 1;
  int64_t stride = 1;
};

// Memory as [outer, extent, inner], to be reduced along `extent`. The last of them that has more
// than one element is contiguous.
struct Groups {
  Tensor memory;
  Run outer, extent, inner;
};

Groups dense_groups(const Tensor& memory, int64_t outer, int64_t extent, int64_t inner) {
  return {memory, {outer, extent * inner}, {extent, inner}, {inner, 1}};
}

// Whether x's own memory, taken in order of stride, has that form with its kept axes in order.
bool find_groups(const Tensor& x, AxisSet axes, Groups* groups) {
  Shape order;  // Innermost first.
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] == 1) continue;
    int64_t* place = order.end();
    while (place != order.begin() && x.strides()[place[-1]] > x.strides()[axis]) --place;
    order.insert(place, axis);
  }
  if (!order.empty() && x.strides()[order[0]] != 1) return false;
  *groups = {x};
  int64_t last_kept = std::ssize(x.shape());
  for (int64_t axis : order) {
    Run* run = &groups->extent;
    if (has_axis(axes, axis)) {
      if (groups->outer.size > 1) return false;
    } else {
      if (axis > std::exchange(last_kept, axis)) return false;
      run = groups->extent.size > 1 ? &groups->outer : &groups->inner;
    }
    if (!run->extend(x.shape()[axis], x.strides()[axis])) return false;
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
  return dense_groups(contiguous(x.as_strided(shape, strides, x.offset())), x.numel() / extent,
                      extent, 1);
}

// Loops, and the dtype that they work in.
struct Reducer {
  ReduceLoops loops;
  DType dtype;
  // If there is one, it does what loops.each_row does on long rows, with no conversion first.
  ReduceLoops::Function each_stored_row = nullptr;
};

Reducer reducer_for(ReduceLoops (*find)(DType), DType dtype) {
  for (const DType candidate : {dtype, compute_dtype(dtype)}) {
    if (const ReduceLoops loops = find(candidate); loops.each_row) return {loops, candidate};
  }
  return {find(DType::INT64), DType::INT64};
}

[[gnu::optimize("tree-vectorize", "vect-cost-model=dynamic")]] void count_in_rows(
    const void* flags, int64_t rows, int64_t columns, int64_t stride, void* out) {
  static_assert(kChunkOfConvertedRow <= UINT16_MAX);
  for (int64_t row = 0; row < rows; ++row) {
    const uint8_t* bytes = static_cast<const uint8_t*>(flags) + row * stride;
    uint16_t count = 0;
    for (int64_t i = 0; i < columns; ++i) count += bytes[i] != 0;
    static_cast<int64_t*>(out)[row] = count;
  }
}

ReduceLoops::Function stored_row_sums(DType stored, DType total) {
  if (stored == DType::BOOL && total == DType::INT64) return &count_in_rows;
  return total == DType::FLOAT32 ? half_row_sums(stored) : nullptr;
}

// Runs a loop on blocks of `x` for one thread, converting on the way in and out where it must.
class BlockReducer {
 public:
  // The most elements in a block that is converted.
  static constexpr int64_t kLimit = kChunkOfRow;

  BlockReducer(ReduceLoops::Function loop, DType dtype, const Tensor& x, const Tensor& out,
               ReduceLoops::Function stored_loop = nullptr)
      : loop_(stored_loop ? stored_loop : loop), dtype_(dtype), x_(x), out_(out) {
    if (x.dtype() != dtype && !stored_loop)
      block_ = Tensor::empty({std::min(kLimit, x.numel())}, dtype);
    if (out.dtype() != dtype) results_ = Tensor::empty({std::min(kLimit, out.numel())}, dtype);
  }

  struct Block {
    int64_t start;
    int64_t rows;
    int64_t columns;
    int64_t stride;
  };
  void run(Block block, int64_t first_result, int64_t result_count) const {
    const std::byte* from = x_.bytes() + block.start * x_.element_size();
    if (block_.defined()) {
      if (block.stride == block.columns) {
        detail::convert_span(block_.bytes(), dtype_, from, x_.dtype(), block.rows * block.columns);
      } else {
        detail::copy_block(block_.bytes(), {dtype_, block.columns}, from,
                           {x_.dtype(), block.stride}, block.rows, block.columns);
      }
      from = block_.bytes();
      block.stride = block.columns;
    }
    std::byte* to = out_.bytes() + first_result * out_.element_size();
    loop_(from, block.rows, block.columns, block.stride,
          results_.defined() ? results_.bytes() : to);
    if (results_.defined()) {
      detail::convert_span(to, out_.dtype(), results_.bytes(), dtype_, result_count);
    }
  }

 private:
  ReduceLoops::Function loop_;
  DType dtype_;
  const Tensor& x_;
  const Tensor& out_;
  Tensor block_;
  Tensor results_;
};

bool converts(const Reducer& reducer, const Groups& groups, const Tensor& out) {
  return groups.memory.dtype() != reducer.dtype || out.dtype() != reducer.dtype;
}

int64_t chunk_of_row(const Reducer& reducer, const Groups& groups) {
  return groups.memory.dtype() == reducer.dtype ? kChunkOfRow : kChunkOfConvertedRow;
}

// Writes [outer, chunks] results.
void reduce_rows(const Reducer& reducer, const Groups& groups, int64_t chunks, const Tensor& out) {
  const int64_t extent = groups.extent.size, stride = groups.outer.stride;
  const int64_t chunk = chunk_of_row(reducer, groups);
  const int64_t grain = kGrainElements / std::clamp<int64_t>(extent, 16, chunk);
  const auto stored_loop = extent >= kLongRow ? reducer.each_stored_row : nullptr;
  parallel_for(groups.outer.size * chunks, grain, [&](int64_t begin, int64_t end) {
    const BlockReducer blocks(reducer.loops.each_row, reducer.dtype, groups.memory, out,
                              stored_loop);
    if (chunks == 1) {
      const int64_t step = converts(reducer, groups, out) ? chunk / extent : end - begin;
      for (int64_t row = begin; row < end; row += step) {
        const int64_t rows = std::min(step, end - row);
        blocks.run({row * stride, rows, extent, stride}, row, rows);
      }
      return;
    }
    for (int64_t task = begin; task < end; ++task) {
      const int64_t start = task % chunks * chunk;
      blocks.run({task / chunks * stride + start, 1, std::min(chunk, extent - start), 0}, task, 1);
    }
  });
}

// Writes [outer, chunks, inner] results.
void reduce_columns(const Reducer& reducer, const Groups& groups, int64_t chunks,
                    const Tensor& out) {
  const int64_t inner = groups.inner.size;
  const Run extent = groups.extent;
  const int64_t height = std::min(extent.size, kChunkOfColumn);
  const int64_t width =
      converts(reducer, groups, out) ? BlockReducer::kLimit / height : kColumnsAtOnce;
  const int64_t bands = divide_up(inner, width);
  const int64_t grain = kGrainElements / (height * std::clamp<int64_t>(inner, 16, width));
  parallel_for(groups.outer.size * chunks * bands, grain, [&](int64_t begin, int64_t end) {
    const BlockReducer blocks(reducer.loops.each_column, reducer.dtype, groups.memory, out);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t column = task % bands * width;
      const int64_t columns = std::min(width, inner - column);
      const int64_t result = task / bands;
      const int64_t row = result % chunks * kChunkOfColumn;
      const int64_t start = result / chunks * groups.outer.stride + row * extent.stride + column;
      blocks.run({start, std::min(height, extent.size - row), columns, extent.stride},
                 result * inner + column, columns);
    }
  });
}

void reduce_groups(const Reducer& reducer, const Groups& groups, const Tensor& out) {
  const int64_t outer = groups.outer.size, inner = groups.inner.size;
  const auto step = inner == 1 ? &reduce_rows : &reduce_columns;
  const int64_t chunks =
      divide_up(groups.extent.size, inner == 1 ? chunk_of_row(reducer, groups) : kChunkOfColumn);
  if (chunks == 1) return step(reducer, groups, 1, out);
  const Tensor partial = Tensor::empty({outer, chunks, inner}, reducer.dtype);
  step(reducer, groups, chunks, partial);
  reduce_groups({reducer.loops.for_results(), reducer.dtype},
                dense_groups(partial, outer, chunks, inner), out);
}

}  // namespace

void reduce_with(ReduceLoops (*find)(DType), const Tensor& x, AxisSet axes, const Tensor& out) {
  if (out.numel() == 0) return;
  Reducer reducer = reducer_for(find, out.dtype());
  if (find == OARLOCK_SIMD(compiled_reduction, Reduction::kSum)) {
    reducer.each_stored_row = stored_row_sums(x.dtype(), reducer.dtype);
  }
  if (x.numel() > 0) return reduce_groups(reducer, group(x, axes), out);
  const Tensor identity = Tensor::empty({}, reducer.dtype);
  reducer.loops.each_row(identity.bytes(), 1, 0, 0, identity.bytes());
  copy_into(out, identity);
}

Tensor mean_of(const Tensor& x, AxisSet axes, DType dtype) {
  Tensor mean = reduced<Reduction::kSum>(x, axes, dtype);
  map<Loop::divide>({mean, reduced_count(x.shape(), axes)}, mean);
  return mean;
}

Tensor logsumexp_of(const Tensor& x, AxisSet axes, DType dtype) {
  const Tensor peak = reduced<Reduction::kMax>(x, axes, dtype);
  const Tensor total = reduced_terms<Reduction::kSum>(x, axes, dtype, [&](const Boxes& box) {
    const Tensor values = to_dtype(box.part(x), dtype);
    return mapped<Loop::shifted_exp>({values, box.part(peak)}, values, Grain::kCostly);
  });
  map<Loop::shifted_log>({total, peak}, total, Grain::kCostly);
  return total;
}

bool suits_column_reductions(const Tensor& x, int axis) {
  constexpr int64_t kFewestColumns = 32;
  return x.rank() > 1 && x.numel() > 0 && x.is_contiguous() &&
         compute_dtype(x.dtype()) == x.dtype() &&
         x.strides()[normalize_axis(axis, x.rank())] >= kFewestColumns && x.size(axis) > 1;
}

bool all_true(const Tensor& x) {
  return *reduced<Reduction::kMin>(x, ~AxisSet{0}, DType::BOOL).data<bool>();
}

}  // namespace oarlock::cpu
