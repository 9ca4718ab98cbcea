#include <algorithm>
#include <atomic>
#include <vector>

#include "cc/core/parallel.h"
#include "cc/kernels/cpu/channels_last/convolution.h"

namespace oarlock::cpu::channels_last::winograd {
namespace {

constexpr int64_t kElementsPerTask = 1 << 13;
constexpr int64_t kProductsPerTask = 1 << 18;

int64_t tiles_along(int64_t pixels) { return count_parts(pixels, kTile); }

// Some tiles, transformed.
class Spectra {
 public:
  // An odd number of cache lines from one point to the next spreads them over the cache's sets.
  Spectra(int64_t tiles, int64_t channels)
      : stride_((count_panels(channels) | 1) * kPanelWidth),
        memory_(Tensor::empty({tiles, kPoints, stride_}, DType::FLOAT32)) {}

  int64_t tile_stride() const { return kPoints * stride_; }
  Spectrum tile(int64_t index) const { return {point(0) + index * tile_stride(), stride_}; }
  float* point(int64_t index) const { return memory_.data<float>() + index * stride_; }

 private:
  int64_t stride_;
  Tensor memory_;
};

struct Job {
  Corner corner_of(int64_t tile) const {
    const int64_t across = tiles_along(out.width), down = tiles_along(out.height);
    return {tile / across / down, tile / across % down * kTile, tile % across * kTile};
  }

  // Threads share each of its three steps, unless they are already sharing the blocks.
  void run_block(int64_t first, int64_t tiles) {
    const Spectra inputs(tiles, in.channels), sums(tiles, out.channels);
    parallel_for(tiles, kElementsPerTask / inputs.tile_stride(), [&](int64_t begin, int64_t end) {
      for (int64_t tile = begin; tile < end; ++tile) {
        const auto [image, row, column] = corner_of(first + tile);
        OARLOCK_SIMD(transform_input, float)(
            in, {image, windows.rows.start(row), windows.columns.start(column)}, zeros.data(),
            inputs.tile(tile));
      }
    });
    const int64_t matrix_size = filters.weights.numel() / kPoints;
    parallel_for(
        kPoints, kProductsPerTask / (tiles * matrix_size), [&](int64_t begin, int64_t end) {
          for (int64_t point = begin; point < end; ++point) {
            OARLOCK_SIMD(multiply_panels,
                         float)({.rows = tiles,
                                 .columns = out.channels,
                                 .a = inputs.point(point),
                                 .a_row_stride = inputs.tile_stride(),
                                 .run_length = in.channels,
                                 .panels = filters.weights.data<float>() + point * matrix_size,
                                 .c = sums.point(point),
                                 .c_row_stride = sums.tile_stride()});
          }
        });
    parallel_for(tiles, kElementsPerTask / sums.tile_stride(), [&](int64_t begin, int64_t end) {
      for (int64_t tile = begin; tile < end; ++tile) {
        if (!OARLOCK_SIMD(transform_output, float)(sums.tile(tile), filters.bias.data<float>(),
                                                   finish, out, corner_of(first + tile))) {
          all_finite = false;
        }
      }
    });
  }

  const Images &in, &out;
  const Filters& filters;
  const Windows& windows;
  const Finish& finish;
  const std::vector<float> zeros = std::vector<float>(in.channels);
  std::atomic<bool> all_finite = true;
};

}  // namespace

int64_t count_tiles(int64_t images, const Windows& windows) {
  return images * tiles_along(windows.rows.output) * tiles_along(windows.columns.output);
}

bool convolve(const Images& in, const Filters& filters, const Windows& windows,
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

}  // namespace oarlock::cpu::channels_last::winograd
