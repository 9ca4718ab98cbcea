#include "cc/kernels/cpu/channels_last/winograd.h"

#include <algorithm>
#include <atomic>

#include "cc/core/parallel.h"
#include "cc/kernels/cpu/simd/winograd.h"

namespace oarlock::cpu::channels_last {
namespace {

constexpr int64_t kElementsPerTask = 1 << 13;

int64_t tiles_along(int64_t pixels) { return count_parts(pixels, kWinogradTile); }

// Some tiles, as [tiles, points, channels].
class Tiles {
 public:
  // An odd number of cache lines from one point to the next spreads them over the cache's sets.
  Tiles(int64_t count, int64_t channels)
      : stride_((count_panels(channels) | 1) * kPanelWidth),
        memory_(Tensor::empty({count, kWinogradPoints, stride_}, DType::FLOAT32)) {}

  int64_t tile_stride() const { return kWinogradPoints * stride_; }
  float* point(int64_t index) const { return memory_.data<float>() + index * stride_; }
  Squares<float> tile(int64_t index) const {
    return {point(0) + index * tile_stride(), kWinogradSide * stride_, stride_, kPanelWidth};
  }

 private:
  int64_t stride_;
  Tensor memory_;
};

Squares<const float> to_read(const Squares<float>& squares) {
  return {squares.data, squares.row_stride, squares.column_stride, squares.square_stride};
}

// Where a tile's first result is.
struct Corner {
  int64_t image, row, column;
};

struct Job {
  Corner corner_of(int64_t tile) const {
    const int64_t across = tiles_along(out.width), down = tiles_along(out.height);
    return {tile / across / down, tile / across % down * kWinogradTile,
            tile % across * kWinogradTile};
  }

  void transform_input(Corner corner, const Squares<float>& points) const {
    const int64_t top = windows.rows.start(corner.row), left = windows.columns.start(corner.column);
    const auto is_inside = [&](int64_t down, int64_t across) {
      return top + down >= 0 && top + down < in.height && left + across >= 0 &&
             left + across < in.width;
    };
    const auto pixel = [&](int64_t down, int64_t across) {
      return in.data + in.offset(corner.image, top + down, left + across);
    };
    Squares<const float> pixels = to_read(points);
    // The transform reads whole panels, so any other tile is gathered, and transformed where it
    // lies.
    if (is_inside(0, 0) && is_inside(kWinogradSide - 1, kWinogradSide - 1) &&
        in.channels % kPanelWidth == 0) {
      pixels = {pixel(0, 0), in.width * in.channels, in.channels, kPanelWidth};
    } else {
      for (int64_t point = 0; point < kWinogradPoints; ++point) {
        const int64_t down = point / kWinogradSide, across = point % kWinogradSide;
        float* start = points.data + point * points.column_stride;
        float* rest =
            is_inside(down, across) ? std::copy_n(pixel(down, across), in.channels, start) : start;
        std::fill(rest, start + count_panels(in.channels) * kPanelWidth, 0.0f);
      }
    }
    OARLOCK_SIMD(winograd_transform, Winograd::kInput)(pixels, points, count_panels(in.channels),
                                                       kPanelWidth);
  }

  void transform_output(const Squares<float>& sums, Corner corner) {
    const auto transform = OARLOCK_SIMD(winograd_transform, Winograd::kOutput);
    if (!transform(to_read(sums), sums, count_panels(out.channels), kPanelWidth))
      all_finite = false;
    const Patch patch{.corner = sums.data,
                      .rows = std::min(kWinogradTile, out.height - corner.row),
                      .columns = std::min(kWinogradTile, out.width - corner.column),
                      .channels = out.channels,
                      .row_stride = sums.row_stride,
                      .column_stride = sums.column_stride};
    const int64_t offset = out.offset(corner.image, corner.row, corner.column);
    OARLOCK_SIMD(finish_patch, float)(patch, filters.bias.data<float>(), finish.from(offset),
                                      out.data + offset, out.width * out.channels);
  }

  // Threads share each of its three steps, unless they are already sharing the blocks.
  void run_block(int64_t first, int64_t count) {
    const Tiles inputs(count, in.channels), sums(count, out.channels);
    parallel_for(count, kElementsPerTask / inputs.tile_stride(), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) transform_input(corner_of(first + i), inputs.tile(i));
    });
    const int64_t matrix_size = filters.weights.numel() / kWinogradPoints;
    const auto multiply = OARLOCK_SIMD(multiply_panels, float);
    const int64_t grain = kProductsPerTask / (count * matrix_size);
    parallel_for(kWinogradPoints, grain, [&](int64_t begin, int64_t end) {
      for (int64_t point = begin; point < end; ++point) {
        multiply({.rows = count,
                  .columns = count_panels(out.channels) * kPanelWidth,
                  .a = inputs.point(point),
                  .a_row_stride = inputs.tile_stride(),
                  .run_length = in.channels,
                  .panels = filters.weights.data<float>() + point * matrix_size,
                  .c = sums.point(point),
                  .c_row_stride = sums.tile_stride()});
      }
    });
    parallel_for(count, kElementsPerTask / sums.tile_stride(), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) transform_output(sums.tile(i), corner_of(first + i));
    });
  }

  const Images &in, &out;
  const Filters& filters;
  const Windows& windows;
  const Finish& finish;
  std::atomic<bool> all_finite = true;
};

}  // namespace

int64_t count_tiles(int64_t images, const Windows& windows) {
  return images * tiles_along(windows.rows.output) * tiles_along(windows.columns.output);
}

bool convolve_by_winograd(const Images& in, const Filters& filters, const Windows& windows,
                          const Finish& finish, const Images& out) {
  // A block should stay in the second-level cache, but each block reads all the weights.
  const bool has_large_weights = filters.weights.numel() > 1 << 18;
  const int64_t block_tiles = has_large_weights ? 8 * kTileRows : 3 * kTileRows;
  const int64_t tiles = count_tiles(in.count, windows), threads = num_threads();
  int64_t blocks = count_parts(tiles, block_tiles);
  blocks = blocks < threads ? 1 : count_parts(blocks, threads) * threads;

  Job job{in, out, filters, windows, finish};
  parallel_for(blocks, 1, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t first = block * tiles / blocks;
      job.run_block(first, (block + 1) * tiles / blocks - first);
    }
  });
  return job.all_finite;
}

}  // namespace oarlock::cpu::channels_last
