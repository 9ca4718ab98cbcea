// Reductions over any axes, on the thread pool. Results do not depend on the number of threads.
#pragma once

#include "cc/core/copy.h"
#include "cc/core/tensor.h"
#include "cc/infer_meta/numeric.h"
#include "cc/kernels/cpu/common/boxes.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/simd/reduction_loops.h"

namespace oarlock::cpu {

// `out` is contiguous and has one element for each group; its shape is not looked at. The work
// is done in its dtype or, if that is narrow, in a wider one.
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

// The same for log(sum(exp(x))).
Tensor logsumexp_of(const Tensor& x, AxisSet axes, DType dtype);

// total = op(total, term), for a `total` of any strides.
template <class Op>
void combine_into(const Tensor& total, const Tensor& term) {
  copy_into(total, mapped<Op>({total, term}, total));
}

// Reduces terms(box), which has the shape of that box of `x`, keeping the axes with size 1. So the
// terms of a narrow `x` never exist all at once. The reduction is kSum or kProd.
template <Reduction reduction, class Terms>
Tensor reduced_terms(const Tensor& x, AxisSet axes, DType dtype, const Terms& terms) {
  constexpr bool kSums = reduction == Reduction::kSum;
  Tensor total;
  for (Boxes box = Boxes::to_widen(x); box.next();) {
    const Tensor part = terms(box);
    const Tensor partial = reduced<reduction>(part, axes, dtype);
    if (part.numel() == x.numel()) return partial;
    if (!total.defined()) {
      total = Tensor::empty(reduced_shape(x.shape(), axes, true), dtype);
      fill_with(total, kSums ? 0 : 1);
    }
    if constexpr (kSums) {
      combine_into<Loop::add>(box.part(total), partial);
    } else {
      combine_into<Loop::multiply>(box.part(total), partial);
    }
  }
  return total;
}

// Whether reducing `x` where it lies is quicker than making rows of `axis` and moving them back.
bool suits_column_reductions(const Tensor& x, int axis);

bool all_true(const Tensor& x);

}  // namespace oarlock::cpu
