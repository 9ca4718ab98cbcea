#include "cc/kernels/cpu/channels_last/filters.h"

#include <algorithm>

#include "cc/core/parallel.h"
#include "cc/kernels/cpu/simd/winograd.h"

namespace oarlock::cpu::channels_last {
namespace {

constexpr int64_t kPackingGrain = 1 << 14;

// The filters of one panel, scaled. Those past the end of their group are zeros.
class PanelReader {
 public:
  PanelReader(const Tensor& weight, int64_t groups, std::span<const double> scales, int64_t panel) {
    const int64_t per_group = weight.size(0) / groups, panels = count_panels(per_group);
    for (int64_t lane = 0; lane < kPanelWidth; ++lane) {
      const int64_t index = panel % panels * kPanelWidth + lane;
      const int64_t filter = panel / panels * per_group + std::min(index, per_group - 1);
      filters_[lane] = weight.data<float>() + filter * (weight.numel() / weight.size(0));
      scales_[lane] = index >= per_group ? 0
                      : scales.empty()   ? 1
                                         : static_cast<float>(scales[filter]);
    }
  }

  void read(int64_t position, float* __restrict lanes) const {
#pragma GCC unroll 16
    for (int64_t lane = 0; lane < kPanelWidth; ++lane) {
      lanes[lane] = filters_[lane][position] * scales_[lane];
    }
  }

 private:
  const float* filters_[kPanelWidth];
  float scales_[kPanelWidth];
};

// Calls pack(reader, panel, channel) for each channel of each panel, counted through the groups.
void for_each_panel(const Tensor& weight, int64_t groups, std::span<const double> scales,
                    const auto& pack) {
  const int64_t panels = groups * count_panels(weight.size(0) / groups), channels = weight.size(1);
  parallel_for(panels, kPackingGrain * panels / weight.numel(), [&](int64_t begin, int64_t end) {
    for (int64_t panel = begin; panel < end; ++panel) {
      const PanelReader reader(weight, groups, scales, panel);
      for (int64_t channel = 0; channel < channels; ++channel) pack(reader, panel, channel);
    }
  });
}

Tensor pack_direct(const Tensor& weight, int64_t groups, std::span<const double> scales) {
  const int64_t channels = weight.size(1), taps = weight.size(2) * weight.size(3);
  const int64_t panels = groups * count_panels(weight.size(0) / groups);
  const Tensor packed = Tensor::empty({panels, taps, channels, kPanelWidth}, DType::FLOAT32);
  float* out = packed.data<float>();
  for_each_panel(weight, groups, scales, [=](const auto& reader, int64_t panel, int64_t channel) {
    for (int64_t tap = 0; tap < taps; ++tap) {
      reader.read(channel * taps + tap,
                  out + ((panel * taps + tap) * channels + channel) * kPanelWidth);
    }
  });
  return packed;
}

Tensor pack_depthwise(const Tensor& weight, std::span<const double> scales) {
  const int64_t channels = weight.size(0), taps = weight.size(2) * weight.size(3);
  const Tensor packed = Tensor::empty({taps, channels}, DType::FLOAT32);
  const float* in = weight.data<float>();
  float* out = packed.data<float>();
  for (int64_t channel = 0; channel < channels; ++channel) {
    const float scale = scales.empty() ? 1 : static_cast<float>(scales[channel]);
    for (int64_t tap = 0; tap < taps; ++tap) out[tap * channels + channel] = *in++ * scale;
  }
  return packed;
}

Tensor pack_winograd(const Tensor& weight, std::span<const double> scales) {
  const int64_t channels = weight.size(1), panels = count_panels(weight.size(0));
  const Tensor packed =
      Tensor::empty({kWinogradPoints, panels, channels, kPanelWidth}, DType::FLOAT32);
  float* out = packed.data<float>();
  const int64_t point_stride = packed.strides()[0];
  const auto transform = OARLOCK_SIMD(winograd_transform, Winograd::kWeight);
  for_each_panel(weight, 1, scales, [=](const auto& reader, int64_t panel, int64_t channel) {
    float taps[9 * kPanelWidth];
    for (int tap = 0; tap < 9; ++tap) reader.read(channel * 9 + tap, taps + tap * kPanelWidth);
    float* points = out + (panel * channels + channel) * kPanelWidth;
    transform({taps, 3 * kPanelWidth, kPanelWidth, 0},
              {points, kWinogradSide * point_stride, point_stride, 0}, 1, kPanelWidth);
  });
  return packed;
}

Tensor pack_bias(std::span<const double> shifts, int64_t filters, int64_t groups) {
  const int64_t per_group = filters / groups, width = count_panels(per_group) * kPanelWidth;
  const Tensor packed = Tensor::empty({groups, width}, DType::FLOAT32);
  float* out = packed.data<float>();
  std::fill_n(out, packed.numel(), 0.0f);
  for (int64_t i = 0; i < std::ssize(shifts); ++i) {
    out[i / per_group * width + i % per_group] = static_cast<float>(shifts[i]);
  }
  return packed;
}

}  // namespace

Filters::Filters(Method method, const Tensor& weight, int64_t groups,
                 std::span<const double> scales, std::span<const double> shifts)
    : method(method),
      groups(groups),
      weights(method == Method::DIRECT      ? pack_direct(weight, groups, scales)
              : method == Method::DEPTHWISE ? pack_depthwise(weight, scales)
                                            : pack_winograd(weight, scales)),
      bias(pack_bias(shifts, weight.size(0), method == Method::DEPTHWISE ? 1 : groups)) {}

}  // namespace oarlock::cpu::channels_last
