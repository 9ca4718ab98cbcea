#include "cc/kernels/cpu/channels_last/images.h"

#include <algorithm>

#include "cc/core/parallel.h"

namespace oarlock::cpu::channels_last {
namespace {

constexpr int64_t kCopyGrain = 1 << 14;
constexpr int64_t kBlockPixels = 64;

// Calls move(offset in the images, offset in the planes, pixels) for blocks that cover them.
void for_each_block(const Images& images, const auto& move) {
  const int64_t area = images.height * images.width;
  const int64_t blocks = count_parts(area, kBlockPixels);
  const int64_t grain = kCopyGrain / (std::min(area, kBlockPixels) * images.channels);
  parallel_for(images.count * blocks, grain, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t start = block / blocks * area * images.channels;
      const int64_t pixel = block % blocks * kBlockPixels;
      move(start + pixel * images.channels, start + pixel, std::min(kBlockPixels, area - pixel));
    }
  });
}

}  // namespace

void from_planes(const float* planes, const Images& out) {
  const auto transpose = OARLOCK_SIMD(transpose_matrix, float);
  for_each_block(out, [&](int64_t in_images, int64_t in_planes, int64_t pixels) {
    transpose({out.channels, pixels, planes + in_planes, out.height * out.width,
               out.data + in_images, out.channels});
  });
}

void to_planes(const Images& in, float* planes) {
  const auto transpose = OARLOCK_SIMD(transpose_matrix, float);
  for_each_block(in, [&](int64_t in_images, int64_t in_planes, int64_t pixels) {
    transpose({pixels, in.channels, in.data + in_images, in.channels, planes + in_planes,
               in.height * in.width});
  });
}

void pad(const Images& in, int64_t top, int64_t left, const Images& out) {
  const int64_t length = out.width * out.channels;
  parallel_for(out.count * out.height, kCopyGrain / length, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t row = index % out.height - top;
      float* to = out.data + index * length;
      if (row >= 0 && row < in.height) {
        to = std::fill_n(to, left * in.channels, 0.0f);
        to = std::copy_n(in.data + in.offset(index / out.height, row, 0), in.width * in.channels,
                         to);
      }
      std::fill(to, out.data + (index + 1) * length, 0.0f);
    }
  });
}

}  // namespace oarlock::cpu::channels_last
