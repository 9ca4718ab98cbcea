// Sums whose terms the CPU need not store.
#pragma once

#include "cc/composite/common.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::composite {

// Nothing is recorded, so the op that calls this has a `backward`.
template <cpu::Reduction reduction>
Tensor summed_on_host(const Tensor& x, const IntArray& axis, bool keepdim) {
  const AxisSet axes = reduced_axes(axis, x.rank());
  const Tensor out = Tensor::empty(reduced_shape(x.shape(), axes, keepdim), x.dtype());
  cpu::reduce<reduction>(x, axes, out);
  return out;
}

}  // namespace oarlock::composite
