// What the NPU's gradient kernels share.
#pragma once

#include "cc/kernels/npu/common.h"

namespace oarlock::npu {

inline bool is_wanted(const Tensor* gradient) { return gradient && gradient->defined(); }

// Runs `compute` if aclnn can compute all the gradients that are wanted.
// An empty `out_grad` makes them zero.
template <class Compute>
bool compute_gradients(const Tensor& out_grad, std::initializer_list<Tensor*> gradients,
                       const Compute& compute) {
  bool any_wanted = false;
  for (const Tensor* gradient : gradients) {
    if (!is_wanted(gradient)) continue;
    any_wanted = true;
    if (!(out_grad.numel() == 0 ? fill_zero(*gradient) : is_computable(*gradient))) return false;
  }
  return !any_wanted || out_grad.numel() == 0 || (is_computable(out_grad) && compute());
}

}  // namespace oarlock::npu
