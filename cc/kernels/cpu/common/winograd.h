// Convolution of float32 by Winograd's F(4 x 4, 3 x 3), whose transforms are in simd/winograd.h.
//
// A value that is not finite would spread over its whole tile. So where one results, the work is
// done again directly.
#pragma once

#include <cstdint>
#include <vector>

#include "cc/kernels/cpu/common/convolution.h"
#include "cc/kernels/cpu/common/patches.h"
#include "cc/kernels/cpu/simd/winograd.h"

namespace oarlock::cpu {

// Whether it applies, and is expected to be clearly quicker than the direct sums.
bool suits_winograd(const Convolution& conv);

// Returns false if some result is not finite.
bool correlate_by_winograd(const Correlation<float>& job);

// Patches whose pixels are the tiles of `results`.
Patches patches_of_tiles(const Images& results);

// For each of the 36 points, a matrix of panels.
class WinogradPoints {
 public:
  // Makes room for `count` panels at each point.
  void reserve(int64_t count);
  float* point(int64_t index) const { return buffer_.data() + index * stride_; }
  // The squares that are made of the panels from `first` on.
  template <class T>
  Squares<T> squares(int64_t first = 0) const {
    return {point(0) + first * kPanel<float>, kWinogradSide * stride_, stride_, kPanel<float>};
  }

 private:
  PanelBuffer<float> buffer_;
  int64_t stride_ = 0;
};

// The transforms of a patch of tiles, as [panel of channels, tile] at each point.
class WinogradTiles : public WinogradPoints {
 public:
  // `transform` is kInput or kOutputGrad. The first tile of an image starts `top` rows and `left`
  // columns before it.
  void fill(Winograd transform, const float* data, const Images& images, const Patch& tiles,
            Interval channels, int64_t top = 0, int64_t left = 0);

  // For a product, in the panels of the tiles, and of the channels, in order.
  const std::vector<Place>& tile_places() const { return tile_places_; }
  const std::vector<Place>& channel_places() const { return channel_places_; }

 private:
  PanelBuffer<float> pixels_;
  std::vector<Place> tile_places_, channel_places_;
};

// The 3 x 3 squares of panels that are in the order of the weights.
template <class T>
Squares<T> filter_squares(T* panels) {
  return {panels, 3 * kPanel<float>, kPanel<float>, 9 * kPanel<float>};
}

}  // namespace oarlock::cpu
