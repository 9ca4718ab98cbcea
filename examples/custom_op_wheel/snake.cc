#include <cmath>

#include "cc/core/copy.h"
#include "cc/core/tensor.h"

namespace snake_ops::cpu {

using oarlock::Tensor;

void snake(const Tensor& x, double frequency, Tensor* out) {
  OARLOCK_CHECK(frequency != 0, oarlock::ValueError, "frequency must not be zero");
  const Tensor dense = oarlock::contiguous(x);
  oarlock::visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    const T a = static_cast<T>(frequency);
    const T* values = dense.data<T>();
    T* results = out->data<T>();
    for (int64_t i = 0; i < x.numel(); ++i) {
      const T sine = std::sin(a * values[i]);
      results[i] = values[i] + sine * sine / a;
    }
  });
}

}  // namespace snake_ops::cpu
