#include "cc/kernels/cpu/common/elementwise.h"

#include <xmmintrin.h>

#include <algorithm>
#include <cstring>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/layouts.h"

namespace oarlock::cpu {
namespace {

// Threads split a span only at multiples of this, so that they never share a cache line.
constexpr int64_t kSpanUnit = 64;
// Strided operands are gathered a tile at a time, into buffers that stay in the cache.
constexpr int64_t kTileElements = 2048;
constexpr int64_t kGatheredColumns = 64;
// Rows shorter than this are joined, as a call of the loop for each would cost more.
constexpr int64_t kShortRow = 32;

// A loop with its operands, all of one dtype.
struct Call {
  SpanLoop loop;
  int arity = 0;
  int64_t input_size;
  int64_t output_size;
  const std::byte* inputs[kMaxLoopInputs];
  const Tensor* tensors[kMaxLoopInputs];  // Null for one that is repeated.
  unsigned repeated = 0;
  std::byte* out;
};

void run_flat(const Call& call, int64_t count, int64_t grain) {
  const auto run = [&](int64_t begin, int64_t end) {
    const void* inputs[kMaxLoopInputs];
    for (int i = 0; i < call.arity; ++i) {
      inputs[i] = call.inputs[i] + (call.tensors[i] != nullptr ? begin * call.input_size : 0);
    }
    call.loop(inputs, call.repeated, call.out + begin * call.output_size, end - begin);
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
      const Tensor* tensor = call.tensors[i];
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

template <size_t kSize>
void gather_elements(Block from, int64_t rows, int64_t columns, std::byte* to) {
  const auto copy = [&](int64_t row, int64_t column) {
    std::memcpy(to + (row * columns + column) * kSize,
                from.data + (row * from.row_stride + column * from.column_stride) * kSize, kSize);
  };
  // Read along the smaller stride, as the buffer is in the cache and the source may not be.
  if (from.row_stride < from.column_stride && rows >= columns / 4) {
    for (int64_t column = 0; column < columns; ++column) {
#pragma GCC unroll 4
      for (int64_t row = 0; row < rows; ++row) copy(row, column);
    }
  } else {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) copy(row, column);
    }
  }
}

// For four-byte elements whose columns are contiguous. Both sizes are multiples of four.
void gather_squares(Block from, int64_t rows, int64_t columns, std::byte* to) {
  const int64_t stride = from.column_stride;
  for (int64_t column = 0; column < columns; column += 4) {
    const float* source = reinterpret_cast<const float*>(from.data) + column * stride;
    float* target = reinterpret_cast<float*>(to) + column;
    // The processor cannot guess a stride this long.
    for (int64_t ahead = 8; ahead < 12 && column + ahead < columns; ++ahead) {
      for (int64_t row = 0; row < std::min<int64_t>(rows, 32); row += 16) {
        __builtin_prefetch(source + ahead * stride + row);
      }
    }
    for (int64_t row = 0; row < rows; row += 4, source += 4, target += 4 * columns) {
      __m128 a = _mm_loadu_ps(source);
      __m128 b = _mm_loadu_ps(source + stride);
      __m128 c = _mm_loadu_ps(source + 2 * stride);
      __m128 d = _mm_loadu_ps(source + 3 * stride);
      _MM_TRANSPOSE4_PS(a, b, c, d);
      _mm_storeu_ps(target, a);
      _mm_storeu_ps(target + columns, b);
      _mm_storeu_ps(target + 2 * columns, c);
      _mm_storeu_ps(target + 3 * columns, d);
    }
  }
}

Block gather(Block from, int64_t rows, int64_t columns, int64_t element_size, std::byte* to) {
  if (element_size == 4 && from.row_stride == 1 && rows % 4 == 0 && columns % 4 == 0) {
    gather_squares(from, rows, columns, to);
    return {to, columns, 1};
  }
  const auto function = element_size == 4   ? &gather_elements<4>
                        : element_size == 8 ? &gather_elements<8>
                                            : &gather_elements<1>;
  function(from, rows, columns, to);
  return {to, columns, 1};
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
    const int64_t widest =
        strided ? std::max(kGatheredColumns, kTileElements / down_.size) : kTileElements;
    columns_ = std::min(across_.size, widest);
    rows_ = std::min(down_.size, kTileElements / columns_);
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

    alignas(64) std::byte buffers[kMaxLoopInputs][kTileElements * sizeof(double)];
    Block blocks[kMaxLoopInputs];
    unsigned repeated = 0;
    for (int i = 0; i < call_.arity; ++i) {
      const int64_t offset = offsets[i] + row * down_.strides[i] + column * across_.strides[i];
      Block& block = blocks[i];
      block = {call_.inputs[i] + offset * call_.input_size, down_.strides[i], across_.strides[i]};
      const bool rows_adjoin = block.row_stride == block.column_stride * columns;
      if (block.column_stride > 1 || (joins_rows_ && !rows_adjoin)) {
        block = gather(block, rows, columns, call_.input_size, buffers[i]);
      }
      if (block.column_stride == 0) repeated |= 1u << i;
    }

    const int64_t first = (plane * down_.size + row) * across_.size + column;
    for (int64_t r = 0; r < (joins_rows_ ? 1 : rows); ++r) {
      const void* inputs[kMaxLoopInputs];
      for (int i = 0; i < call_.arity; ++i) {
        inputs[i] = blocks[i].data + r * blocks[i].row_stride * call_.input_size;
      }
      call_.loop(inputs, repeated, call_.out + (first + r * across_.size) * call_.output_size,
                 joins_rows_ ? rows * columns : columns);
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
  visit_dtype<float, double, int64_t, int32_t, bool, uint8_t>(dtype, [&]<class T>() {
    const T value = number.to<T>();
    std::memcpy(place, &value, sizeof value);
  });
}

void run(SpanLoop loop, DType dtype, Operands operands, const Tensor& out, Grain grain) {
  const int64_t count = out.numel();
  if (count == 0) return;
  Call call;
  call.loop = loop;
  call.input_size = size_of(dtype);
  call.output_size = out.element_size();
  call.out = out.bytes();
  alignas(8) std::byte numbers[kMaxLoopInputs][8];
  Tensor converted[kMaxLoopInputs];
  bool flat = true;
  for (const Operand& operand : operands) {
    const int i = call.arity++;
    const Tensor* tensor = operand.tensor;
    if (tensor != nullptr && tensor->dtype() != dtype) {
      converted[i] = to_dtype(*tensor, dtype);
      tensor = &converted[i];
    }
    if (tensor == nullptr) store_number(operand.number, dtype, numbers[i]);
    call.inputs[i] = tensor != nullptr ? tensor->bytes() : numbers[i];
    call.tensors[i] = tensor != nullptr && tensor->numel() != 1 ? tensor : nullptr;
    if (call.tensors[i] == nullptr) {
      call.repeated |= 1u << i;
    } else {
      flat = flat && tensor->numel() == count && tensor->is_contiguous();
    }
  }
  if (flat) return run_flat(call, count, static_cast<int64_t>(grain));
  Tiling(call, out.shape()).run(count, static_cast<int64_t>(grain));
}

SpanLoop required_loop(LoopFinder find, DType dtype) {
  const SpanLoop loop = find(dtype);
  OARLOCK_CHECK(loop != nullptr, TypeError, "the dtype ", dtype, " is not supported");
  return loop;
}

}  // namespace

void map_elements(LoopFinder find, Operands operands, const Tensor& out, Grain grain) {
  if (const SpanLoop loop = find(out.dtype())) return run(loop, out.dtype(), operands, out, grain);
  const Tensor wide = Tensor::empty(out.shape(), arithmetic_type(out.dtype()));
  run(required_loop(find, wide.dtype()), wide.dtype(), operands, wide, grain);
  copy_into(out, wide);
}

void test_elements(LoopFinder find, DType dtype, Operands operands, const Tensor& out) {
  dtype = arithmetic_type(dtype);
  run(required_loop(find, dtype), dtype, operands, out, Grain::kCheap);
}

Tensor truth_of(const Tensor& x) {
  if (x.dtype() == DType::BOOL) return x;
  Tensor truth = Tensor::empty(x.shape(), DType::BOOL);
  test_elements(&span_loop<Loop::not_equal>, x.dtype(), {x, 0}, truth);
  return truth;
}

}  // namespace oarlock::cpu
