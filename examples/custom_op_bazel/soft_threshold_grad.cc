#include <algorithm>

#include "cc/core/copy.h"
#include "cc/core/tensor.h"

namespace lasso_ops::cpu {

using oarlock::Tensor;

void soft_threshold_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  const Tensor dense_out = oarlock::contiguous(out);
  const Tensor dense_grad = oarlock::contiguous(out_grad);
  oarlock::visit_dtype<float, double>(out.dtype(), [&]<class T>() {
    const T* results = dense_out.data<T>();
    std::transform(results, results + out.numel(), dense_grad.data<T>(), x_grad->data<T>(),
                   [](T result, T grad) { return result == 0 ? T{0} : grad; });
  });
}

}  // namespace lasso_ops::cpu
