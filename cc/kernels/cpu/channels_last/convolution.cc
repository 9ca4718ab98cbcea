#include "cc/kernels/cpu/channels_last/convolution.h"

#include <algorithm>

#include "cc/core/parallel.h"
#include "cc/kernels/cpu/channels_last/direct.h"
#include "cc/kernels/cpu/channels_last/winograd.h"
#include "cc/kernels/cpu/simd/winograd.h"

namespace oarlock::cpu::channels_last {
namespace {

void convolve_depthwise(const Images& in, const Filters& filters, const Windows& windows,
                        const Finish& finish, const Images& out) {
  constexpr int64_t kCostOfProduct = 4;  // Beside one of a matrix product.
  const Depthwise depthwise{
      in,    out, in.channels, windows, filters.weights.data<float>(), filters.bias.data<float>(),
      finish};
  const auto convolve_rows = OARLOCK_SIMD(convolve_depthwise_rows, float);
  const int64_t grain = kProductsPerTask / (kCostOfProduct * out.width * filters.weights.numel());
  parallel_for(out.count * out.height, grain,
               [&](int64_t begin, int64_t end) { convolve_rows(depthwise, begin, end); });
}

bool winograd_pays(int64_t images, const Shape& weight, const Windows& windows) {
  // Fewer channels do not repay the transforms, nor fewer tiles the reading of larger weights.
  constexpr int64_t kFewestChannels = 16, kFewestTiles = 9;
  const auto fits = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  if (!fits(windows.rows) || !fits(windows.columns)) return false;
  const int64_t tiles = count_tiles(images, windows);
  const int64_t direct_products = images * windows.rows.output * windows.columns.output * 9;
  return std::min(weight[0], weight[1]) >= kFewestChannels && tiles >= kFewestTiles &&
         2 * tiles * kWinogradPoints <= direct_products;
}

}  // namespace

std::optional<Method> choose_method(int64_t images, const Shape& weight, int64_t groups,
                                    const Windows& windows) {
  for (const WindowAxis& axis : {windows.rows, windows.columns}) {
    const bool too_wide = padded_size(axis) > 2 * (axis.input + axis.output * axis.kernel);
    if (too_wide) return std::nullopt;
  }
  if (groups > 1 && weight[0] == groups && weight[1] == 1) return Method::DEPTHWISE;
  return groups == 1 && winograd_pays(images, weight, windows) ? Method::WINOGRAD : Method::DIRECT;
}

bool convolve(const Images& in, const Filters& filters, const Windows& windows,
              const Finish& finish, const Images& out) {
  if (filters.method == Method::WINOGRAD) {
    return convolve_by_winograd(in, filters, windows, finish, out);
  }
  if (filters.method == Method::DIRECT) {
    DirectConvolution(in, filters, windows).run(finish, out);
  } else {
    convolve_depthwise(in, filters, windows, finish, out);
  }
  return true;
}

}  // namespace oarlock::cpu::channels_last
