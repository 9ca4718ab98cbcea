// Tape nodes for the part of a base tensor that a view covers. See Note [Writes through views].
#pragma once

#include "cc/autograd/node.h"

namespace oarlock::autograd {

// The history of `view`, given that of `base`. Neither may repeat elements.
Edge read_region(const Edge& whole, const Tensor& base, const Tensor& view);

// The history of `base` once the elements under `view` are replaced. `whole` may be empty.
Edge write_region(const Edge& whole, const Edge& part, const Tensor& base, const Tensor& view);

}  // namespace oarlock::autograd
