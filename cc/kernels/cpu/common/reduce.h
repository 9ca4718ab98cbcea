// Reductions over any axes, on the thread pool. Results do not depend on the number of threads.
#pragma once

#include "cc/core/tensor.h"
#include "cc/infer_meta/numeric.h"
#include "cc/kernels/cpu/simd/reduction_loops.h"

namespace oarlock::cpu {

// `out` is contiguous and has one element for each group; its shape is not looked at. x is
// converted to its dtype first.
void reduce_with(ReduceLoops (*find)(DType), const Tensor& x, AxisSet axes, const Tensor& out);

template <Reduction reduction>
void reduce(const Tensor& x, AxisSet axes, const Tensor& out) {
  reduce_with(OARLOCK_SIMD(compiled_reduction, reduction), x, axes, out);
}

// The same into a new tensor, in which the axes are kept with size 1.
template <Reduction reduction>
Tensor reduced(const Tensor& x, AxisSet axes, DType dtype) {
  Tensor out = Tensor::empty(reduced_shape(x.shape(), axes, true), dtype);
  reduce<reduction>(x, axes, out);
  return out;
}

// The axes are kept with size 1.
Tensor mean_of(const Tensor& x, AxisSet axes, DType dtype);

bool all_true(const Tensor& x);

}  // namespace oarlock::cpu
