#include "cc/kernels/cpu/streaming/layers.h"

#include <algorithm>
#include <cstdlib>

#include "cc/core/host_copy.h"
#include "cc/core/small_vector.h"
#include "cc/kernels/cpu/channels_last/loops.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/layouts.h"

namespace oarlock::cpu::streaming {
namespace {

using channels_last::kPanelWidth;
using channels_last::kTileRows;

extern "C" int64_t KNOB[16];
// Each piece starts its streams anew, but several let a thread that is ahead take over some.
int64_t& kPieceBytes = KNOB[0];
int64_t& kMostPiecesPerThread = KNOB[1];
// The rows that meet one panel after another stay in the second-level cache.
int64_t& kBlockBytes = KNOB[2];
int64_t& kFewestBlockRows = KNOB[3];
// So do the results of this many panels, until they are activated.
constexpr int64_t kPanelsAtOnce = 32;
int64_t& kAhead = KNOB[4];

template <class Body>
void share(int64_t count, const Upcoming& next, const Body& body) {
  const auto call = [](const void* erased, int64_t begin, int64_t end) {
    (*static_cast<const Body*>(erased))(begin, end);
  };
  oarlock::detail::run_and_read_ahead(count, call, &body, kAhead ? next : Upcoming{});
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
  const Layer* layer;
  int64_t first, count;
  float* sums;  // As large as the layer's result. The first piece of a layer has that itself.
};
using Pieces = SmallVector<Piece, 16>;

Pieces cut(std::span<const Layer> layers, int64_t depth) {
  constexpr int64_t kUnit = 16;  // Whole lines of the result, and whole turns of the loops.
  int64_t bytes = 0, columns = 0;
  for (const auto& stretch : weights_of(layers, depth)) bytes += stretch.bytes;
  for (const Layer& layer : layers) columns += layer.columns;
  const int64_t threads = std::min<int64_t>(num_threads(), divide_up(bytes, kPieceBytes));
  const int64_t wanted =
      threads * std::clamp<int64_t>(bytes / threads / kPieceBytes, 1, kMostPiecesPerThread);
  Pieces pieces;
  for (const Layer& layer : layers) {
    const int64_t length = layer.order == Order::BY_INPUT ? depth : layer.columns;
    const int64_t units = divide_up(length, kUnit);
    const int64_t parts =
        std::clamp<int64_t>((wanted * layer.columns + columns / 2) / columns, 1, units);
    for (int64_t part = 0; part < parts; ++part) {
      const int64_t first = units * part / parts * kUnit;
      const int64_t end = std::min(length, units * (part + 1) / parts * kUnit);
      pieces.push_back({&layer, first, end - first, layer.out});
    }
  }
  return pieces;
}

template <class Stored>
void multiply_by_outputs(const Rows& x, const Piece& piece) {
  const Layer& layer = *piece.layer;
  const Matrix<Stored> weight{reinterpret_cast<const Stored*>(layer.weight), 1, x.depth};
  OARLOCK_SIMD(dot_products, Stored)
  ({x.count,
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
  if (layer.dtype == DType::INT8) return multiply_by_outputs<int8_t>(x, piece);
  if (layer.dtype == DType::BFLOAT16) return multiply_by_outputs<bfloat16>(x, piece);
  if (layer.order == Order::BY_OUTPUT) return multiply_by_outputs<float>(x, piece);
  const int64_t n = layer.columns;
  const float* weight = reinterpret_cast<const float*>(layer.weight) + piece.first * n;
  OARLOCK_SIMD(small_gemm, float)
  ({x.count, n, piece.count, {x.data + piece.first, x.depth, 1}, {weight, n, 1}, piece.sums, n});
}

// Which thread took a piece does not show in the result, since sums are added in order.
void apply_to_few_rows(const Rows& x, std::span<const Layer> layers, const Upcoming& next) {
  Pieces pieces = cut(layers, x.depth);
  const auto spare_floats = [&](const Piece& piece) {
    const bool is_apart = piece.layer->order == Order::BY_INPUT && piece.first > 0;
    return is_apart ? divide_up(x.count * piece.layer->columns, kPanelWidth) * kPanelWidth : 0;
  };
  int64_t floats = 0;
  for (const Piece& piece : pieces) floats += spare_floats(piece);
  const Storage spare = Storage::allocate(floats * sizeof(float), Device::cpu());
  float* free = static_cast<float*>(spare.data());
  for (Piece& piece : pieces) {
    if (spare_floats(piece) > 0) piece.sums = free;
    free += spare_floats(piece);
  }

  share(std::ssize(pieces), next, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) multiply(x, pieces[i]);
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
  OARLOCK_SIMD(channels_last::multiply_panels, float)
  ({.rows = tile.rows,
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

// A task is a block of rows and one panel, counted through all the layers.
void apply_packed(const Rows& x, std::span<const Layer> layers, const Upcoming& next) {
  const int64_t most_rows = std::max(kFewestBlockRows, kBlockBytes / int{sizeof(float)} / x.depth);
  const int64_t blocks = divide_up(x.count, most_rows), tiles = divide_up(x.count, kTileRows);
  const auto first_row = [&](int64_t block) {
    return std::min(x.count, tiles * block / blocks * kTileRows);
  };
  int64_t panels = 0;
  for (const Layer& layer : layers) panels += divide_up(layer.columns, kPanelWidth);

  share(blocks * panels, next, [&](int64_t task, int64_t end) {
    while (task < end) {
      const int64_t block = task / panels, row = first_row(block);
      const Layer* layer = layers.data();
      int64_t panel = task % panels;
      for (; panel * kPanelWidth >= layer->columns; ++layer) {
        panel -= divide_up(layer->columns, kPanelWidth);
      }
      const int64_t column = panel * kPanelWidth;
      const int64_t columns =
          std::min(layer->columns - column, std::min(end - task, kPanelsAtOnce) * kPanelWidth);
      multiply_packed(x, *layer, {row, column, first_row(block + 1) - row, columns});
      task += divide_up(columns, kPanelWidth);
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

Upcoming weights_of(std::span<const Layer> layers, int64_t depth) {
  Upcoming stretches;
  std::ranges::transform(layers, stretches.begin(), [&](const Layer& layer) {
    return oarlock::detail::Stretch{reinterpret_cast<uintptr_t>(layer.weight),
                                    depth * layer.columns * size_of(layer.dtype)};
  });
  return stretches;
}

void apply(const Rows& x, std::span<const Layer> layers, const Upcoming& next) {
  (layers[0].order == Order::PACKED ? apply_packed : apply_to_few_rows)(x, layers, next);
}

}  // namespace oarlock::cpu::streaming
