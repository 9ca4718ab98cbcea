// Convolves images with packed filters, on the thread pool. No result depends on how many
// threads there are.
#pragma once

#include <optional>

#include "cc/kernels/cpu/channels_last/filters.h"

namespace oarlock::cpu::channels_last {

// The quickest method for a batch of `images`, or none if the padding dwarfs the work. `weight` is
// the shape that conv2d takes, and nothing is empty.
std::optional<Method> choose_method(int64_t images, const Shape& weight, int64_t groups,
                                    const Windows& windows);

// `out` is apart from the input and the residual. Winograd's method would spread an infinity or a
// NaN over its whole tile, so on meeting one it returns false, and `out` holds nothing of use.
[[nodiscard]] bool convolve(const Images& in, const Filters& filters, const Windows& windows,
                            const Finish& finish, const Images& out);

}  // namespace oarlock::cpu::channels_last
