#include "cc/kernels/cpu/common/elementwise.h"

#include <algorithm>
#include <cstring>

#include "cc/core/host_copy.h"
#include "cc/core/parallel.h"
#include "cc/infer_meta/common.h"
#include "cc/kernels/cpu/common/half_arithmetic.h"
#include "cc/kernels/cpu/common/half_table.h"
#include "cc/kernels/cpu/common/layouts.h"

namespace oarlock::cpu {
namespace {

// Threads split a span only at multiples of this, so that they never share a cache line.
constexpr int64_t kSpanUnit = 64;
// Operands are gathered and converted a tile at a time, into buffers that stay in the cache.
constexpr int64_t kTileElements = 2048;
// Other tiles are larger, since finding one takes as long as a cheap op on many elements.
constexpr int64_t kUnbufferedElements = 8192;
constexpr int64_t kGatheredColumns = 64;
// Rows shorter than this are joined, as a call of the loop for each would cost more.
constexpr int64_t kShortRow = 32;

struct Input {
  const std::byte* data;
  const Tensor* tensor;  // Null for one that is repeated.
  DType stored;
  DType read;  // By the loop.
};

// A loop with its operands.
struct Call {
  SpanLoop loop;
  int arity = 0;
  Input inputs[kMaxLoopInputs];
  unsigned repeated = 0;
  std::byte* out;
  DType written;  // By the loop.
  DType stored;
};

// For contiguous operands that need no conversion.
void run_flat(const Call& call, int64_t count, int64_t grain) {
  const auto run = [&](int64_t begin, int64_t end) {
    const void* inputs[kMaxLoopInputs];
    for (int i = 0; i < call.arity; ++i) {
      const Input& input = call.inputs[i];
      inputs[i] = input.data + (input.tensor != nullptr ? begin * size_of(input.read) : 0);
    }
    call.loop(inputs, call.repeated, call.out + begin * size_of(call.stored), end - begin);
  };
  if (count <= grain) return run(0, count);
  parallel_for(divide_up(count, kSpanUnit), grain / kSpanUnit, [&](int64_t begin, int64_t end) {
    run(begin * kSpanUnit, std::min(end * kSpanUnit, count));
  });
}

struct Dimension {
  int64_t size = 1;
  int64_t strides[kMaxLoopInputs] = {};
};

// Innermost first, at least two, and with neighbours merged where every operand allows it.
SmallVector<Dimension, 4> dimensions_of(const Call& call, const Shape& shape) {
  SmallVector<Dimension, 4> dimensions;
  for (size_t back = 1; back <= shape.size(); ++back) {
    Dimension next{shape[shape.size() - back]};
    if (next.size == 1) continue;
    bool merges = !dimensions.empty();
    for (int i = 0; i < call.arity; ++i) {
      const Tensor* tensor = call.inputs[i].tensor;
      if (tensor != nullptr && back <= tensor->rank()) {
        const size_t axis = tensor->rank() - back;
        if (tensor->shape()[axis] == next.size) next.strides[i] = tensor->strides()[axis];
      }
      merges = merges && next.strides[i] == dimensions.back().strides[i] * dimensions.back().size;
    }
    if (merges) {
      dimensions.back().size *= next.size;
    } else {
      dimensions.push_back(next);
    }
  }
  while (dimensions.size() < 2) dimensions.push_back({});
  return dimensions;
}

// Rows and columns of one operand. Strides count elements.
struct Block {
  const std::byte* data;
  int64_t row_stride;
  int64_t column_stride;
};

// A copy with contiguous rows, in the dtype that the loop reads.
Block gather(const Input& input, Block from, int64_t rows, int64_t columns, std::byte* to) {
  const detail::BlockLayout layout{input.stored, from.row_stride, from.column_stride};
  detail::copy_block(to, {input.read, columns}, from.data, layout, rows, columns);
  return {to, columns, 1};
}

// The same for a block whose rows are contiguous or repeat one element. What repeats is not copied.
Block convert(const Input& input, Block from, int64_t rows, int64_t columns, std::byte* to) {
  if (from.row_stride == 0) rows = 1;
  if (from.column_stride == 0) columns = 1;
  if (from.row_stride == columns) {
    detail::convert_span(to, input.read, from.data, input.stored, rows * columns);
  } else {
    gather(input, from, rows, columns, to);
  }
  return {to, from.row_stride == 0 ? 0 : columns, from.column_stride};
}

// Splits the two innermost dimensions into tiles, and makes each tile's rows contiguous.
class Tiling {
 public:
  Tiling(const Call& call, const Shape& shape)
      : call_(call),
        dimensions_(dimensions_of(call, shape)),
        across_(dimensions_[0]),
        down_(dimensions_[1]),
        joins_rows_(across_.size < kShortRow) {
    const bool strided = *std::max_element(across_.strides, across_.strides + call.arity) > 1;
    const auto converts = [](const Input& input) { return input.stored != input.read; };
    const bool has_buffers = strided || joins_rows_ || call.written != call.stored ||
                             std::any_of(call.inputs, call.inputs + call.arity, converts);
    const int64_t elements = has_buffers ? kTileElements : kUnbufferedElements;
    const int64_t widest = strided ? std::max(kGatheredColumns, elements / down_.size) : elements;
    columns_ = std::min(across_.size, widest);
    rows_ = std::min(down_.size, elements / columns_);
    tiles_across_ = divide_up(across_.size, columns_);
    tiles_down_ = divide_up(down_.size, rows_);
  }

  void run(int64_t count, int64_t grain) const {
    const int64_t planes = count / (across_.size * down_.size);
    parallel_for(planes * tiles_down_ * tiles_across_, grain / (rows_ * columns_),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t tile = begin; tile < end; ++tile) run_tile(tile);
                 });
  }

 private:
  void run_tile(int64_t tile) const {
    const int64_t column = tile % tiles_across_ * columns_;
    const int64_t row = tile / tiles_across_ % tiles_down_ * rows_;
    const int64_t plane = tile / tiles_across_ / tiles_down_;
    const int64_t columns = std::min(columns_, across_.size - column);
    const int64_t rows = std::min(rows_, down_.size - row);

    int64_t offsets[kMaxLoopInputs] = {};
    int64_t rest = plane;
    for (size_t d = 2; d < dimensions_.size(); rest /= dimensions_[d++].size) {
      const int64_t index = rest % dimensions_[d].size;
      for (int i = 0; i < call_.arity; ++i) offsets[i] += index * dimensions_[d].strides[i];
    }

    // A whole number of pages apart, loads from one would wait for stores to another.
    alignas(64) std::byte buffers[kMaxLoopInputs + 1][kTileElements * kMaxElementSize + 448];
    Block blocks[kMaxLoopInputs];
    unsigned repeated = 0;
    for (int i = 0; i < call_.arity; ++i) {
      const Input& input = call_.inputs[i];
      const int64_t offset = offsets[i] + row * down_.strides[i] + column * across_.strides[i];
      Block& block = blocks[i];
      block = {input.data + offset * size_of(input.stored), down_.strides[i], across_.strides[i]};
      const bool rows_adjoin = block.row_stride == block.column_stride * columns;
      if (block.column_stride > 1 || (joins_rows_ && !rows_adjoin)) {
        block = gather(input, block, rows, columns, buffers[i]);
      } else if (input.stored != input.read) {
        block = convert(input, block, rows, columns, buffers[i]);
      }
      if (block.column_stride == 0) repeated |= 1u << i;
    }

    const int64_t first = (plane * down_.size + row) * across_.size + column;
    const int64_t count = joins_rows_ ? rows * columns : columns;
    const bool narrows = call_.written != call_.stored;
    std::byte* const wide = buffers[call_.arity];
    for (int64_t r = 0; r < (joins_rows_ ? 1 : rows); ++r) {
      const void* inputs[kMaxLoopInputs];
      for (int i = 0; i < call_.arity; ++i) {
        inputs[i] = blocks[i].data + r * blocks[i].row_stride * size_of(call_.inputs[i].read);
      }
      std::byte* const out = call_.out + (first + r * across_.size) * size_of(call_.stored);
      call_.loop(inputs, repeated, narrows ? wide : out, count);
      if (narrows) detail::convert_span(out, call_.stored, wide, call_.written, count);
    }
  }

  const Call& call_;
  const SmallVector<Dimension, 4> dimensions_;
  const Dimension across_;
  const Dimension down_;
  const bool joins_rows_;
  int64_t rows_;
  int64_t columns_;
  int64_t tiles_across_;
  int64_t tiles_down_;
};

void store_number(const Scalar& number, DType dtype, std::byte* place) {
  visit_dtype<float, double, int64_t, int32_t>(dtype, [&]<class T>() {
    const T value = number.to<T>();
    if constexpr (std::is_integral_v<T>) {
      OARLOCK_CHECK(!number.is_floating() || value == number.to<double>(), TypeError,
                    "an integer tensor cannot be combined with ", number,
                    "; cast it to a floating-point dtype");
    }
    std::memcpy(place, &value, sizeof value);
  });
}

// Shape rules see to this, but a user's rule, or the caller of a gradient op, may be mistaken.
void check_broadcasts(const Tensor& tensor, const Tensor& out) {
  if (tensor.shape() != out.shape()) check_broadcasts_to("an operand", tensor.shape(), out.shape());
}

// The loop reads `dtype` and writes `written`.
void run(SpanLoop loop, DType dtype, Operands operands, DType written, const Tensor& out,
         Grain grain) {
  const int64_t count = out.numel();
  if (count == 0) return;
  Call call;
  call.loop = loop;
  call.out = out.bytes();
  call.written = written;
  call.stored = out.dtype();
  alignas(kMaxElementSize) std::byte numbers[kMaxLoopInputs][kMaxElementSize];
  bool flat = call.written == call.stored;
  for (const Operand& operand : operands) {
    const int i = call.arity++;
    const Tensor* tensor = operand.tensor;
    const DType read = operand.is_mask ? DType::BOOL : dtype;
    if (tensor != nullptr && tensor->numel() != 1) {
      call.inputs[i] = {tensor->bytes(), tensor, tensor->dtype(), read};
      flat = flat && tensor->numel() == count && tensor->is_contiguous() && tensor->dtype() == read;
      continue;
    }
    call.repeated |= 1u << i;
    call.inputs[i] = {numbers[i], nullptr, read, read};
    if (tensor == nullptr) {
      store_number(operand.number, read, numbers[i]);
    } else if (tensor->dtype() == read) {
      call.inputs[i].data = tensor->bytes();
    } else {
      detail::convert_span(numbers[i], read, tensor->bytes(), tensor->dtype(), 1);
    }
  }
  if (flat) return run_flat(call, count, static_cast<int64_t>(grain));
  for (int i = 0; i < call.arity; ++i) {
    if (call.inputs[i].tensor != nullptr) check_broadcasts(*call.inputs[i].tensor, out);
  }
  Tiling(call, out.shape()).run(count, static_cast<int64_t>(grain));
}

SpanLoop widened_loop(LoopFinder find, DType dtype) {
  const SpanLoop loop = find(compute_dtype(dtype));
  OARLOCK_CHECK(loop != nullptr, TypeError, "the dtype ", dtype, " is not supported");
  return loop;
}

}  // namespace

void map_elements(LoopFinder find, Operands operands, const Tensor& out, Grain grain) {
  const DType dtype = out.dtype();
  if (const SpanLoop loop = find(dtype)) return run(loop, dtype, operands, dtype, out, grain);
  const auto is_like_out = [&](const Operand& operand) {
    return operand.tensor && operand.tensor->meta() == out.meta() &&
           operand.tensor->is_contiguous();
  };
  if (const SpanLoop loop = half_loop(find, dtype);
      loop && std::ranges::all_of(operands, is_like_out)) {
    return run(loop, dtype, operands, dtype, out, grain);
  }
  if (grain == Grain::kCostly && map_by_table(find, operands, out)) return;
  const DType wide = compute_dtype(dtype);
  run(widened_loop(find, dtype), wide, operands, wide, out, grain);
}

void test_elements(LoopFinder find, DType dtype, Operands operands, const Tensor& out) {
  run(widened_loop(find, dtype), compute_dtype(dtype), operands, DType::BOOL, out, Grain::kCheap);
}

Tensor truth_of(const Tensor& x) {
  if (x.dtype() == DType::BOOL) return x;
  Tensor truth = Tensor::empty(x.shape(), DType::BOOL);
  test_elements(&span_loop<Loop::not_equal>, x.dtype(), {x, 0}, truth);
  return truth;
}

}  // namespace oarlock::cpu
