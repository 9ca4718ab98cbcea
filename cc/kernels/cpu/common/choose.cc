#include "cc/kernels/cpu/common/choose.h"

#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::cpu {

void choose(const Tensor& condition, const Tensor& x, const Tensor& y, const Tensor& out) {
  map<Loop::choose>({Operand::mask(condition), x, y}, out);
}

void apply_dropout_mask(const Tensor& mask, const Tensor& x, double p, bool upscale,
                        const Tensor& out) {
  const double factor = upscale && p < 1 ? 1 / (1 - p) : 1;
  map<Loop::scale_kept>({Operand::mask(mask), x, factor}, out);
}

}  // namespace oarlock::cpu
