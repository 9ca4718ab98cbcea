// A convolution's weights, in the order in which one of its methods reads them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/tensor.h"
#include "cc/kernels/cpu/channels_last/loops.h"

namespace oarlock::cpu::channels_last {

enum class Method : uint8_t {
  DIRECT,     // Any convolution, as a product of windows and packed weights.
  DEPTHWISE,  // One channel and one filter in each group.
  WINOGRAD,   // One group, and 3 x 3 windows with no stride or dilation.
};
inline constexpr size_t kMethods = static_cast<size_t>(Method::WINOGRAD) + 1;

constexpr int64_t count_panels(int64_t columns) { return count_parts(columns, kPanelWidth); }

struct Filters {
  // `weight` is contiguous float32, as conv2d takes it. Each filter is multiplied by its scale, and
  // has its shift added to its results. Either may be empty.
  Filters(Method method, const Tensor& weight, int64_t groups, std::span<const double> scales = {},
          std::span<const double> shifts = {});

  Method method;
  int64_t groups;
  Tensor weights;
  Tensor bias;  // Unless it is depthwise, each group's is in whole panels.
};

}  // namespace oarlock::cpu::channels_last
