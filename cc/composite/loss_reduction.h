// What the losses share.
#pragma once

#include "cc/composite/common.h"

namespace oarlock::composite {

// `loss` is widened. Only the result is rounded to `dtype`, since a mean may fit where one of its
// terms does not.
inline Tensor reduced(const Tensor& loss, const std::string& reduction, DType dtype) {
  const LossReduction how = parse_loss_reduction(reduction);
  const Tensor result = how == LossReduction::kMean  ? mean(loss)
                        : how == LossReduction::kSum ? sum(loss)
                                                     : loss;
  return is_floating(dtype) ? with_dtype(result, dtype) : result;
}

}  // namespace oarlock::composite
