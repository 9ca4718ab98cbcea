#include <string>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/selection.h"

namespace oarlock::cpu {

void reduce_at(const Tensor& x, const Tensor& places, const Tensor& values,
               const std::string& reduce, Tensor* out) {
  copy_into(*out, x);
  Selection::along_axis(*out, checked_ids(places, x.numel()), 0, /*broadcast=*/false)
      .reduce(values, reduce);
}

}  // namespace oarlock::cpu
