// The method WINOGRAD of convolution.h, on the transforms of cc/kernels/cpu/simd/winograd.h.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/channels_last/filters.h"

namespace oarlock::cpu::channels_last {

int64_t count_tiles(int64_t images, const Windows& windows);

// Returns whether every sum was finite.
bool convolve_by_winograd(const Images& in, const Filters& filters, const Windows& windows,
                          const Finish& finish, const Images& out);

}  // namespace oarlock::cpu::channels_last
