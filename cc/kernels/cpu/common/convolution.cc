#include "cc/kernels/cpu/common/convolution.h"

#include <algorithm>

#include "cc/kernels/cpu/common/gemm.h"

namespace oarlock::cpu {

Convolution::Convolution(const Shape& x, const Shape& weight, int groups, const Windows& windows)
    : windows(windows),
      channels(weight[1]),
      filters(weight[0] / groups),
      taps(weight[1] * weight[2] * weight[3]),
      pixels(windows.rows.output * windows.columns.output),
      image_size(channels * x[2] * x[3]) {}

template <class T>
void Convolution::unfold(const T* image, T* patches) const {
  const WindowAxis& rows = windows.rows;
  const WindowAxis& columns = windows.columns;
  if (rows.pad_before + rows.pad_after + columns.pad_before + columns.pad_after > 0) {
    std::fill_n(patches, taps * pixels, T{0});
  }
  const int64_t step = columns.stride;
  for_each_stretch(*this, [=](int64_t from, int64_t to, int64_t length) {
    if (step == 1 && length >= 16) {
      std::copy_n(image + from, length, patches + to);
    } else {
      for (int64_t i = 0; i < length; ++i) patches[to + i] = image[from + i * step];
    }
  });
}

template void Convolution::unfold(const float*, float*) const;
template void Convolution::unfold(const double*, double*) const;

int64_t Convolution::grain() const { return kGemmGrain / filters / taps / pixels + 1; }

}  // namespace oarlock::cpu
