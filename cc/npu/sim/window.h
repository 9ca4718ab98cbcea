#pragma once

// How a convolution's or a pool's kernel slides over the last axes of a tensor.

#include <vector>

#include "cc/npu/sim/operator.h"

namespace npu_sim {

// One element of the kernel meeting one of the input. Each is counted within its own plane.
struct Tap {
  int64_t output = 0;
  int64_t kernel = 0;
  int64_t input = 0;
};

// One spatial axis.
struct Slide {
  int64_t input;
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t pad_before;
  int64_t pad_after;
  int64_t output = 0;

  int64_t reach() const { return dilation * (kernel - 1) + 1; }

  void check_settings() const {
    check(kernel > 0 && stride > 0 && dilation > 0 && pad_before >= 0 && pad_after >= 0,
          "a kernel size, stride, dilation or padding is out of range");
  }

  void fit_output(bool ceil_mode) {
    const int64_t room = input + pad_before + pad_after - reach() + (ceil_mode ? stride - 1 : 0);
    check(room >= 0, "the kernel is larger than the padded input");
    output = room / stride + 1;
    if (ceil_mode && (output - 1) * stride >= input + pad_before) --output;
  }
};

using Window = std::vector<Slide>;

// For any one output, the taps are in the order of the kernel. Those in the padding are left out.
inline std::vector<Tap> taps_of(const Window& window) {
  std::vector<Tap> taps(1);
  for (const Slide& axis : window) {
    std::vector<Tap> longer;
    for (const Tap& tap : taps) {
      for (int64_t output = 0; output < axis.output; ++output) {
        for (int64_t kernel = 0; kernel < axis.kernel; ++kernel) {
          const int64_t input = output * axis.stride + kernel * axis.dilation - axis.pad_before;
          if (input < 0 || input >= axis.input) continue;
          longer.push_back({tap.output * axis.output + output, tap.kernel * axis.kernel + kernel,
                            tap.input * axis.input + input});
        }
      }
    }
    taps.swap(longer);
  }
  return taps;
}

inline Dims sizes_of(const Window& window, int64_t Slide::* which) {
  Dims sizes;
  for (const Slide& axis : window) sizes.push_back(axis.*which);
  return sizes;
}

inline void expect_channels_first(const View& view) {
  check(!view.given || view.format != kNd, "the format must be NCL, NCHW or NCDHW");
}

}  // namespace npu_sim
