// A depthwise convolution with the layers on either side of it, as in an inverted residual block.
// The images between them are the largest of such a network, and here they never leave the cache.
#pragma once

#include <optional>

#include "cc/kernels/cpu/channels_last/filters.h"

namespace oarlock::cpu::channels_last {

struct Link {
  const Filters& filters;
  Windows windows;
  Finish finish;
};

// Only its last link may have a residual.
struct Chain {
  Link expansion;  // DIRECT, of one group.
  Link depthwise;
  std::optional<Link> projection;  // DIRECT, of one group, and pointwise.
};

// Whether a depthwise convolution with these windows gains from being in a chain.
bool chain_pays(const Windows& depthwise);

// `out` is apart from the input and the residual.
void convolve(const Images& in, const Chain& chain, const Images& out);

}  // namespace oarlock::cpu::channels_last
