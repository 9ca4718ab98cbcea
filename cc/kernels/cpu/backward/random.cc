#include "cc/kernels/cpu/common/choose.h"

namespace oarlock::cpu {

void dropout_grad(const Tensor& mask, const Tensor& out_grad, double p, bool upscale,
                  Tensor* x_grad) {
  if (x_grad) apply_dropout_mask(mask, out_grad, p, upscale, *x_grad);
}

}  // namespace oarlock::cpu
