#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {

void cumsum_grad(const Tensor& out_grad, const IntArray& axis, Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor incoming = contiguous(out_grad);
  const Lanes lanes(x_grad->shape(), axis);
  visit_dtype<float, double>(out_grad.dtype(), [&]<class T>() {
    for (int64_t lane = 0; lane < lanes.count(); ++lane) {
      const T* gradients = incoming.data<T>() + lanes.start(lane);
      T* results = x_grad->data<T>() + lanes.start(lane);
      double total = 0;
      for (int64_t i = lanes.size; i-- > 0;) {
        total += gradients[i * lanes.inner];
        results[i * lanes.inner] = static_cast<T>(total);
      }
    }
  });
}

// The product of the elements before each, times a sum over those after it. Nothing is divided by,
// so zeros need no special case.
void cumprod_grad(const Tensor& x, const Tensor& out_grad, const IntArray& dim, Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor input = contiguous(x, DType::FLOAT64);
  const Tensor incoming = contiguous(out_grad, DType::FLOAT64);
  const Tensor outgoing = Tensor::empty(x.shape(), DType::FLOAT64);
  const Lanes lanes(x.shape(), dim);
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    const double* values = input.data<double>() + lanes.start(lane);
    const double* gradients = incoming.data<double>() + lanes.start(lane);
    double* results = outgoing.data<double>() + lanes.start(lane);
    const int64_t end = lanes.size * lanes.inner;
    double before = 1;
    for (int64_t i = 0; i < end; i += lanes.inner) {
      results[i] = before;
      before *= values[i];
    }
    double after = 0;
    for (int64_t i = end - lanes.inner; i >= 0; i -= lanes.inner) {
      after += gradients[i];
      results[i] *= after;
      after *= values[i];
    }
  }
  copy_into(*x_grad, outgoing);
}

}  // namespace oarlock::cpu
