// The method DIRECT of convolution.h: a product whose rows are the windows of padded images.
#pragma once

#include <cstdint>
#include <vector>

#include "cc/kernels/cpu/channels_last/filters.h"

namespace oarlock::cpu::channels_last {

constexpr int64_t padded_size(const WindowAxis& axis) {
  return axis.pad_before + axis.input + axis.pad_after;
}

// Whether each result reads only the pixel in its own place.
bool is_pointwise(const Windows& windows);

class DirectConvolution {
 public:
  // Pads the input, on the thread pool.
  DirectConvolution(const Images& in, const Filters& filters, const Windows& windows);

  void run(const Finish& finish, const Images& out) const;

  // The product that gives `count` pixels, but for its panels and where it is stored. `starts` has
  // room for as many offsets, and must outlive it.
  PanelProduct find_windows(int64_t pixel, int64_t count, int64_t* starts) const;
  // Gives a product the panels from `panel` on.
  void aim_at(int64_t panel, PanelProduct& product) const;

  int64_t panel_size() const { return std::ssize(run_starts_) * run_length_ * kPanelWidth; }

 private:
  void run_part(const Finish& finish, const Images& out, int64_t pixel, int64_t end_pixel,
                int64_t first_panel, int64_t end_panel) const;

  Images in_;
  Tensor padded_;
  const Filters& filters_;
  const Windows& windows_;
  int64_t run_length_;
  std::vector<int64_t> run_starts_;
};

}  // namespace oarlock::cpu::channels_last
