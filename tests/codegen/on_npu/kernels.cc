#include "cc/npu/launch.h"

namespace device_ops::npu {

using oarlock::Scalar;
using oarlock::Tensor;

OARLOCK_ACLNN_OPERATOR(PowTensorScalar, Tensor, Scalar, Tensor);

void cubed(const Tensor& x, Tensor* out) {
  OARLOCK_CHECK(x.dtype() == out->dtype(), oarlock::npu::Declined, "x must be floating");
  oarlock::npu::run(kPowTensorScalar, x, 3, *out);
}

}  // namespace device_ops::npu
