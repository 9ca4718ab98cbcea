#include "cc/kernels/cpu/streaming/layers.h"

#include <algorithm>
#include <bit>

#include "cc/core/host_copy.h"
#include "cc/core/parallel.h"
#include "cc/core/small_vector.h"
#include "cc/kernels/cpu/channels_last/loops.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/layouts.h"

namespace oarlock::cpu::streaming {
namespace {

using channels_last::kPanelWidth;
using channels_last::kTileRows;

// Each task starts its streams anew, so none reads much less of the weights than this.
constexpr int64_t kLeastTaskBytes = 64 << 10;
// The rows that meet one panel after another stay in the second-level cache.
constexpr int64_t kBlockBytes = 192 << 10;
constexpr int64_t kFewestBlockRows = 48;
// So do this many columns of their results, until they are activated.
constexpr int64_t kColumnsAtOnce = 512;
constexpr int64_t kLineFloats = 16;

// Cuts a range into an equal share for each thread, and each share into a half, a quarter and so
// on. A thread that is done takes over the small tasks of another, so none waits long at the end.
class Tasks {
 public:
  // No task is shorter than `least`, unless the range is.
  Tasks(int64_t length, int64_t least, int64_t most_threads)
      : length_(length), threads_(std::clamp<int64_t>(length / least, 1, most_threads)) {
    const int64_t parts = std::bit_width<uint64_t>(length / threads_ / least);
    per_thread_ = threads_ == 1 ? 1 : std::min(parts, kMostPerThread);
  }

  int64_t count() const { return threads_ * per_thread_; }
  // That of task count() is the end of the range.
  int64_t start(int64_t task) const {
    const int64_t thread = task / per_thread_;
    const int64_t begin = length_ * thread / threads_, end = length_ * (thread + 1) / threads_;
    return end - ((end - begin) >> task % per_thread_);
  }

 private:
  static constexpr int64_t kMostPerThread = 4;  // The pool hands out no more pieces than this.

  int64_t length_, threads_, per_thread_;
};

// As many as one product of their joint width would get.
int64_t threads_for(const Rows& x, std::span<const Layer> layers) {
  int64_t columns = 0;
  for (const Layer& layer : layers) columns += layer.columns;
  return Tiles(x.count, columns, x.depth).count();
}

void activate(const Activation& activation, float* values, int64_t count) {
  constexpr unsigned kAttributeRepeats = 1u << 1;
  const void* inputs[] = {values, &activation.attribute};
  if (activation.loop) activation.loop(inputs, kAttributeRepeats, values, count);
}

template <class Op>
void combine(float* values, const float* others, int64_t count) {
  const void* inputs[] = {values, others};
  if (others) span_loop<Op>(DType::FLOAT32)(inputs, 0, values, count);
}

void finish(const Layer& layer, int64_t rows, int64_t column, int64_t count) {
  for (int64_t row = 0; row < rows; ++row) {
    float* values = layer.out + row * layer.columns + column;
    combine<Loop::multiply>(values, layer.scale ? layer.scale + column : nullptr, count);
    combine<Loop::add>(values, layer.bias ? layer.bias + column : nullptr, count);
    activate(layer.activation, values, count);
  }
}

// Some inputs of a weight that is BY_INPUT, or some outputs of one that is BY_OUTPUT.
struct Piece {
  int64_t task;
  const Layer* layer;
  int64_t first, count;
  float* sums;  // As large as the layer's result. The first piece of a layer has that itself.
};
using Pieces = SmallVector<Piece, 16>;

int64_t bytes_of(const Layer& layer, int64_t depth) {
  return depth * layer.columns * size_of(layer.dtype);
}

// The tasks count bytes, through one weight after another.
Pieces cut(std::span<const Layer> layers, int64_t depth, const Tasks& tasks) {
  Pieces pieces;
  int64_t bytes_before = 0;
  for (const Layer& layer : layers) {
    const bool by_input = layer.order == Order::BY_INPUT;
    const int64_t length = by_input ? depth : layer.columns, bytes = bytes_of(layer, depth);
    // Whole turns of the loops, and whole lines of the result.
    const int64_t unit = by_input ? 8 : kLineFloats, unit_bytes = bytes / length * unit;
    const auto start_of = [&](int64_t task) {
      const int64_t offset = tasks.start(task) - bytes_before;
      if (offset >= bytes) return length;
      return std::clamp<int64_t>((offset + unit_bytes / 2) / unit_bytes * unit, 0, length);
    };
    for (int64_t task = 0, first = 0; first < length; ++task) {
      const int64_t end = start_of(task + 1);
      if (first < end) pieces.push_back({task, &layer, first, end - first, layer.out});
      first = end;
    }
    bytes_before += bytes;
  }
  return pieces;
}

template <class Stored>
void multiply_by_outputs(const Rows& x, const Piece& piece,
                         void (*loop)(const Product<float, Stored>&)) {
  const Layer& layer = *piece.layer;
  const Matrix<Stored> weight{reinterpret_cast<const Stored*>(layer.weight), 1, x.depth};
  loop({x.count,
        piece.count,
        x.depth,
        {x.data, x.depth, 1},
        weight.from(0, piece.first),
        layer.out + piece.first,
        layer.columns});
  finish(layer, x.count, piece.first, piece.count);
}

void multiply(const Rows& x, const Piece& piece) {
  const Layer& layer = *piece.layer;
  if (layer.dtype == DType::INT8) {
    return multiply_by_outputs(x, piece, OARLOCK_SIMD(dot_products, int8_t));
  }
  if (layer.dtype == DType::BFLOAT16) {
    return multiply_by_outputs(x, piece, OARLOCK_SIMD(dot_products, bfloat16));
  }
  const auto loop = OARLOCK_SIMD(small_gemm, float);
  if (layer.order == Order::BY_OUTPUT) return multiply_by_outputs(x, piece, loop);
  const int64_t n = layer.columns;
  const float* weight = reinterpret_cast<const float*>(layer.weight) + piece.first * n;
  loop(
      {x.count, n, piece.count, {x.data + piece.first, x.depth, 1}, {weight, n, 1}, piece.sums, n});
}

// Which thread took a piece does not show in the result, since sums are added in order.
void apply_to_few_rows(const Rows& x, std::span<const Layer> layers) {
  int64_t bytes = 0;
  for (const Layer& layer : layers) bytes += bytes_of(layer, x.depth);
  const Tasks tasks(bytes, kLeastTaskBytes, threads_for(x, layers));
  Pieces pieces = cut(layers, x.depth, tasks);
  const auto spare_floats = [&](const Piece& piece) {
    const bool is_apart = piece.layer->order == Order::BY_INPUT && piece.first > 0;
    return is_apart ? divide_up(x.count * piece.layer->columns, kLineFloats) * kLineFloats : 0;
  };
  int64_t floats = 0;
  for (const Piece& piece : pieces) floats += spare_floats(piece);
  const Storage spare = Storage::allocate(floats * sizeof(float), Device::cpu());
  float* free = static_cast<float*>(spare.data());
  for (Piece& piece : pieces) {
    if (spare_floats(piece) > 0) piece.sums = free;
    free += spare_floats(piece);
  }

  parallel_for(tasks.count(), 1, [&](int64_t begin, int64_t end) {
    for (const Piece& piece : pieces) {
      if (piece.task >= begin && piece.task < end) multiply(x, piece);
    }
  });
  for (const Piece& piece : pieces) {
    const Layer& layer = *piece.layer;
    if (layer.order != Order::BY_INPUT) continue;
    if (piece.first > 0) combine<Loop::add>(layer.out, piece.sums, x.count * layer.columns);
    if (piece.first + piece.count == x.depth) finish(layer, x.count, 0, layer.columns);
  }
}

void multiply_packed(const Rows& x, const Layer& layer, const Tile& tile) {
  float* corner = layer.out + tile.row * layer.columns + tile.column;
  const auto loop = OARLOCK_SIMD(channels_last::multiply_panels, float);
  loop({.rows = tile.rows,
        .columns = tile.columns,
        .a = x.data + tile.row * x.depth,
        .a_row_stride = x.depth,
        .run_length = x.depth,
        .panels = reinterpret_cast<const float*>(layer.weight) + tile.column * x.depth,
        .bias = layer.bias ? layer.bias + tile.column : nullptr,
        .c = corner,
        .c_row_stride = layer.columns});
  for (int64_t row = 0; row < tile.rows; ++row) {
    activate(layer.activation, corner + row * layer.columns, tile.columns);
  }
}

// A cell is a block of rows and a strip of columns, counted through all the layers.
void apply_packed(const Rows& x, std::span<const Layer> layers) {
  constexpr int64_t kStripWidth = 2 * kPanelWidth;  // The widest vectors take two panels at once.
  const int64_t most_rows = std::max(kFewestBlockRows, kBlockBytes / int{sizeof(float)} / x.depth);
  const int64_t blocks = divide_up(x.count, most_rows), tiles = divide_up(x.count, kTileRows);
  const auto first_row = [&](int64_t block) {
    return std::min(x.count, tiles * block / blocks * kTileRows);
  };
  int64_t strips = 0;
  for (const Layer& layer : layers) strips += divide_up(layer.columns, kStripWidth);

  const Tasks tasks(blocks * strips, 1, threads_for(x, layers));
  parallel_for(tasks.count(), 1, [&](int64_t first_task, int64_t end_task) {
    for (int64_t cell = tasks.start(first_task), end = tasks.start(end_task); cell < end;) {
      const int64_t block = cell / strips, row = first_row(block);
      const Layer* layer = layers.data();
      int64_t strip = cell % strips;
      for (; strip * kStripWidth >= layer->columns; ++layer) {
        strip -= divide_up(layer->columns, kStripWidth);
      }
      const int64_t column = strip * kStripWidth;
      const int64_t columns =
          std::min({layer->columns - column, (end - cell) * kStripWidth, kColumnsAtOnce});
      multiply_packed(x, *layer, {row, column, first_row(block + 1) - row, columns});
      cell += divide_up(columns, kStripWidth);
    }
  });
}

}  // namespace

Packed::Packed(const Tensor& weight, const Tensor* given_bias) {
  const int64_t depth = weight.size(0), columns = weight.size(1);
  const int64_t count = divide_up(columns, kPanelWidth), panel_size = depth * kPanelWidth;
  panels = Tensor::empty({count, depth, kPanelWidth}, DType::FLOAT32);
  std::fill_n(panels.data<float>() + (count - 1) * panel_size, panel_size, 0.0f);
  const oarlock::detail::BlockLayout from{DType::FLOAT32, weight.strides()[0], weight.strides()[1]};
  parallel_for(count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t panel = begin; panel < end; ++panel) {
      const int64_t column = panel * kPanelWidth;
      oarlock::detail::copy_block(panels.data<float>() + panel * panel_size,
                                  {DType::FLOAT32, kPanelWidth},
                                  weight.data<float>() + column * from.column_stride, from, depth,
                                  std::min(kPanelWidth, columns - column));
    }
  });
  if (!given_bias) return;
  bias = Tensor::empty({count * kPanelWidth}, DType::FLOAT32);
  float* rest = std::copy_n(given_bias->data<float>(), columns, bias.data<float>());
  std::fill_n(rest, bias.numel() - columns, 0.0f);
}

void apply(const Rows& x, std::span<const Layer> layers) {
  (layers[0].order == Order::PACKED ? apply_packed : apply_to_few_rows)(x, layers);
}

}  // namespace oarlock::cpu::streaming
