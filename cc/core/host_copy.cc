#include "cc/core/host_copy.h"

#include <algorithm>
#include <cstring>

#include "cc/core/parallel.h"

namespace oarlock::detail {
namespace {

constexpr int64_t kElementsPerTask = 1 << 16;
constexpr int64_t kTile = 32;

// Strides count bytes.
struct Axis {
  int64_t size;
  int64_t target_stride;
  int64_t source_stride;
};
using Axes = SmallVector<Axis, 6>;
using RowCopy = void (*)(std::byte* target, const std::byte* source, Axis row);

template <class To, class From>
[[gnu::optimize("tree-vectorize", "vect-cost-model=dynamic")]] void copy_row(
    std::byte* __restrict target, const std::byte* __restrict source, Axis row) {
  auto* out = reinterpret_cast<To*>(target);
  const auto* in = reinterpret_cast<const From*>(source);
  const int64_t out_step = row.target_stride / int64_t{sizeof(To)};
  const int64_t in_step = row.source_stride / int64_t{sizeof(From)};
  if (out_step == 1 && in_step == 1) {
    if constexpr (std::is_same_v<To, From>) {
      std::memcpy(out, in, row.size * sizeof(To));
    } else {
      for (int64_t i = 0; i < row.size; ++i) out[i] = convert_element<To>(in[i]);
    }
  } else if (std::is_same_v<To, From> && out_step == 1 && in_step == 0) {
    const To value = convert_element<To>(*in);
    for (int64_t i = 0; i < row.size; ++i) out[i] = value;
  } else {
    for (int64_t i = 0; i < row.size; ++i) out[i * out_step] = convert_element<To>(in[i * in_step]);
  }
}

RowCopy row_copy_for(DType to, DType from) {
  RowCopy chosen = nullptr;
  visit_any_dtype(to, [&]<class To>() {
    visit_any_dtype(from, [&]<class From>() { chosen = &copy_row<To, From>; });
  });
  return chosen;
}

// Innermost first, with neighbours merged where both tensors allow it.
Axes merged_axes(const Tensor& target, const Tensor& source) {
  const auto target_size = static_cast<int64_t>(target.element_size());
  const auto source_size = static_cast<int64_t>(source.element_size());
  Axes axes;
  for (size_t i = target.rank(); i-- > 0;) {
    if (target.shape()[i] == 1) continue;
    const Axis axis{target.shape()[i], target.strides()[i] * target_size,
                    source.strides()[i] * source_size};
    if (!axes.empty() && axis.target_stride == axes.back().target_stride * axes.back().size &&
        axis.source_stride == axes.back().source_stride * axes.back().size) {
      axes.back().size *= axis.size;
    } else {
      axes.push_back(axis);
    }
  }
  while (axes.size() < 2) axes.push_back({1, target_size, source_size});
  return axes;
}

// Where the source is read across its rows, puts the axis along them second, so that a tile uses
// each cache line whole.
bool arrange_for_tiles(Axes& axes, int64_t source_size) {
  if (axes[0].source_stride <= source_size) return false;
  for (size_t i = 1; i < axes.size(); ++i) {
    if (axes[i].size > 1 && axes[i].source_stride == source_size) {
      std::swap(axes[1], axes[i]);
      return true;
    }
  }
  return false;
}

}  // namespace

void copy_on_host(const Tensor& target, const Tensor& source) {
  std::byte* const target_bytes = target.bytes();
  const std::byte* const source_bytes = source.bytes();
  const RowCopy copy = row_copy_for(target.dtype(), source.dtype());
  Axes axes = merged_axes(target, source);
  const bool tiled = arrange_for_tiles(axes, static_cast<int64_t>(source.element_size()));

  // A block is part of the plane of the two inner axes.
  const Axis columns = axes[0];
  const Axis rows = axes[1];
  const int64_t width = std::min(columns.size, tiled ? kTile : kElementsPerTask);
  const int64_t height = std::min(rows.size, tiled ? kTile : kElementsPerTask / width);
  const int64_t across = (columns.size + width - 1) / width;
  const int64_t down = (rows.size + height - 1) / height;
  const int64_t blocks = target.numel() / (columns.size * rows.size) * across * down;

  parallel_for(blocks, kElementsPerTask / (width * height), [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t column = block % across * width;
      const int64_t first_row = block / across % down * height;
      std::byte* out = target_bytes + column * columns.target_stride;
      const std::byte* in = source_bytes + column * columns.source_stride;
      int64_t plane = block / (across * down);
      for (size_t i = 2; i < axes.size(); plane /= axes[i++].size) {
        out += plane % axes[i].size * axes[i].target_stride;
        in += plane % axes[i].size * axes[i].source_stride;
      }
      Axis piece = columns;
      piece.size = std::min(width, columns.size - column);
      for (int64_t row = first_row; row < std::min(first_row + height, rows.size); ++row) {
        copy(out + row * rows.target_stride, in + row * rows.source_stride, piece);
      }
    }
  });
}

}  // namespace oarlock::detail
