// The distances that cdist and pdist share.
#pragma once

#include "cc/composite/common.h"

namespace oarlock::composite {

// Whether distances_between serves this `p` without storing every difference.
inline bool has_difference_sums(double p) { return p == 1 || p == 2; }

// From each row of `x` to each of `y`, in the `p`-norm. Both are widened.
Tensor distances_between(const Tensor& x, const Tensor& y, const Scalar& p);

}  // namespace oarlock::composite
