// Views that read a tensor's memory in another way.
#include "cc/composite/common.h"

namespace oarlock::composite {

Tensor view_dtype(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? subscript(x, "...") : reinterpret(x, dtype);
}

}  // namespace oarlock::composite
