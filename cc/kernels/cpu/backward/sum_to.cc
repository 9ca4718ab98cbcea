#include "cc/kernels/cpu/backward/sum_to.h"

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::cpu {

void sum_to(const Tensor& x, Tensor* out) {
  AxisSet axes = 0;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const size_t back = x.rank() - axis;
    const int64_t wanted = back <= out->rank() ? out->shape()[out->rank() - back] : 1;
    OARLOCK_CHECK(wanted == 1 || wanted == x.shape()[axis], ValueError, "the shape ", out->shape(),
                  " does not broadcast to ", x.shape());
    if (wanted != x.shape()[axis]) axes |= AxisSet{1} << axis;
  }
  if (axes == 0) {
    return copy_into(out->as_strided(x.shape(), contiguous_strides(x.shape()), out->offset()), x);
  }
  reduce<Reduction::kSum>(x, axes, *out);
}

}  // namespace oarlock::cpu
