// Special functions. Their loops are in cc/kernels/cpu/simd.
#include "cc/infer_meta/common.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::cpu {
namespace {

void check_not_negative(const char* name, const Tensor& x) {
  const Tensor is_negative = Tensor::empty(x.shape(), DType::BOOL);
  test_elements(&span_loop<Loop::less_than>, floating_type(x.dtype()), {x, 0}, is_negative);
  OARLOCK_CHECK(!*reduced<Reduction::kMax>(is_negative, ~AxisSet{0}, DType::BOOL).data<bool>(),
                ValueError, name, " must not be negative");
}

}  // namespace

void erfinv(const Tensor& x, Tensor* out) {
  map<Loop::inverse_error_function>({x}, *out, Grain::kCostly);
}

void bessel_i(const Tensor& x, int order, bool scaled, Tensor* out) {
  map<Loop::bessel>({x, order, scaled}, *out, Grain::kCostly);
}

void digamma_derivative(const Tensor& x, int n, Tensor* out) {
  map<Loop::inverse_power_sum>({x, n}, *out, Grain::kCostly);
}

void incomplete_gamma(const Tensor& x, const Tensor& y, bool upper, Tensor* out) {
  if (out->numel() == 0) return;
  check_not_negative("x", x);
  check_not_negative("y", y);
  map<Loop::gamma_share>({x, y, upper}, *out, Grain::kCostly);
}

}  // namespace oarlock::cpu
