#include <algorithm>
#include <vector>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {

void cumsum_grad(const Tensor& out_grad, const IntArray& axis, Tensor* x_grad) {
  if (!x_grad) return;
  const Tensor incoming = contiguous(out_grad);
  const Lanes lanes(x_grad->shape(), axis);
  visit_floating(out_grad.dtype(), [&]<class T>() {
    for (int64_t lane = 0; lane < lanes.count(); ++lane) {
      const T* gradients = incoming.data<T>() + lanes.start(lane);
      T* results = x_grad->data<T>() + lanes.start(lane);
      double total = 0;
      for (int64_t i = lanes.size; i-- > 0;) {
        total += convert_element<double>(gradients[i * lanes.inner]);
        results[i * lanes.inner] = convert_element<T>(total);
      }
    }
  });
}

// The product of the elements before each, times a sum over those after it. Nothing is divided by,
// so zeros need no special case.
void cumprod_grad(const Tensor& x, const Tensor& out_grad, const IntArray& dim, Tensor* x_grad) {
  if (!x_grad) return;
  // The products are kept for one stretch of a lane at a time, and for the start of each stretch.
  constexpr int64_t kStretch = 4096;
  const Tensor input = contiguous(x, out_grad.dtype());
  const Tensor incoming = contiguous(out_grad);
  const Lanes lanes(x.shape(), dim);
  std::vector<double> before(std::min(kStretch, lanes.size));
  std::vector<double> before_stretch((lanes.size + kStretch - 1) / kStretch, 1);
  visit_floating(out_grad.dtype(), [&]<class T>() {
    for (int64_t lane = 0; lane < lanes.count(); ++lane) {
      const T* values = input.data<T>() + lanes.start(lane);
      const T* gradients = incoming.data<T>() + lanes.start(lane);
      T* results = x_grad->data<T>() + lanes.start(lane);
      const auto value = [&](int64_t i) {
        return convert_element<double>(values[i * lanes.inner]);
      };
      // Fills `before`, and returns the product up to the end of the stretch.
      const auto multiply_out = [&](int64_t stretch) {
        double product = before_stretch[stretch];
        for (int64_t i = 0; i < std::min(kStretch, lanes.size - stretch * kStretch); ++i) {
          before[i] = product;
          product *= value(stretch * kStretch + i);
        }
        return product;
      };
      for (size_t next = 1; next < before_stretch.size(); ++next) {
        before_stretch[next] = multiply_out(next - 1);
      }
      double after = 0;
      for (int64_t i = lanes.size; i-- > 0;) {
        if (i + 1 == lanes.size || (i + 1) % kStretch == 0) multiply_out(i / kStretch);
        after += convert_element<double>(gradients[i * lanes.inner]);
        results[i * lanes.inner] = convert_element<T>(before[i % kStretch] * after);
        after *= value(i);
      }
    }
  });
}

}  // namespace oarlock::cpu
