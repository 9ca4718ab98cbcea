#include "cc/core/copy.h"

namespace composing_ops::cpu {

using oarlock::Tensor;

void cube(const Tensor& x, Tensor* out) {
  const Tensor dense = oarlock::contiguous(x);
  const double* values = dense.data<double>();
  for (int64_t i = 0; i < x.numel(); ++i)
    out->data<double>()[i] = values[i] * values[i] * values[i];
}

// How many calls there have been.
void tick(const Tensor&, Tensor* out) {
  static int64_t calls = 0;
  oarlock::fill_with(*out, ++calls);
}

}  // namespace composing_ops::cpu
