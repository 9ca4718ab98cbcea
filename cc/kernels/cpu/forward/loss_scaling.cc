#include <atomic>
#include <cmath>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// Whether every quotient is finite in the tensor's own dtype, which may be narrower than T.
template <class T>
bool unscale(const Tensor& tensor, T scale) {
  constexpr int64_t kGrain = 32768;
  const auto largest = static_cast<T>(largest_finite(tensor.dtype()));
  std::atomic<bool> is_finite = true;
  parallel_for(tensor.numel(), kGrain, [&](int64_t begin, int64_t end) {
    Window<T> window(tensor);
    for_each_stretch_of(begin, end, [&](int64_t start, int64_t length) {
      T* values = window.update(start, length);
      int faults = 0;
      for (int64_t i = 0; i < length; ++i) {
        values[i] /= scale;
        faults += !(std::abs(values[i]) <= largest);
      }
      if (faults > 0) is_finite = false;
    });
  });
  return is_finite;
}

}  // namespace

void check_finite_and_unscale(const std::vector<Tensor>& x, const Tensor& scale,
                              std::vector<Tensor*> out, Tensor* found_infinite) {
  const float divisor = *scale.data<float>();
  bool is_finite = true;
  for (size_t i = 0; i < x.size(); ++i) {
    if (!out[i]->is_same(x[i])) copy_into(*out[i], x[i]);
    visit_compute_float(x[i].dtype(),
                        [&]<class T>() { is_finite &= unscale<T>(*out[i], divisor); });
  }
  *found_infinite->data<bool>() = !is_finite;
}

}  // namespace oarlock::cpu
