#include "cc/core/copy.h"
#include "cc/core/tensor.h"

namespace mine::cpu {

using namespace oarlock;

void add_cube(const Tensor& x, double weight, Tensor* out) {
  const Tensor dense = contiguous(x);  // An input may be strided. Outputs never are.
  visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    const T* values = dense.data<T>();
    T* results = out->data<T>();
    for (int64_t i = 0; i < x.numel(); ++i) {
      const T value = values[i];
      results[i] = value + static_cast<T>(weight) * value * value * value;
    }
  });
}

}  // namespace mine::cpu
