// Everything that a generated header's signatures and defaults can name.
#pragma once

#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "cc/core/tensor.h"

namespace oarlock {

// An order of axes, as an attribute. Tensors do not carry one.
enum class DataLayout : uint8_t { UNDEFINED, ANY, NCHW, NHWC, NCDHW, NDHWC };

}  // namespace oarlock
