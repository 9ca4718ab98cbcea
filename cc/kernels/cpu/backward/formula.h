// What the gradient kernels that are generated from formulas call. It is for generated code only.
#pragma once

#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::cpu {

// Both do nothing if `grad` is null, and undo the broadcasting of the input that it belongs to.
void map_gradient(LoopFinder find, Operands operands, const Tensor& out_grad, Tensor* grad,
                  Grain grain);
void pass_gradient(const Tensor& out_grad, Tensor* grad);

}  // namespace oarlock::cpu
