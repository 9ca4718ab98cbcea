// Divisors of integers.
#include "cc/composite/common.h"
#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::composite {
namespace {

bool has_nonzero(const Tensor& x) {
  const Tensor found = any(x);
  return !found.is_placeholder() && *copy_to(found, Device::cpu()).data<bool>();
}

}  // namespace

Tensor gcd(const Tensor& x, const Tensor& y) {
  const TensorMeta both{broadcast_shapes(x.shape(), y.shape()), result_type(x.meta(), y.meta())};
  Tensor larger = expand(with_dtype(x, both.dtype), both.shape);
  Tensor smaller = expand(with_dtype(y, both.dtype), both.shape);
  if (is_on_host(larger)) {
    return cpu::mapped<cpu::Loop::common_divisor>({larger, smaller}, larger, cpu::Grain::kCostly);
  }
  while (has_nonzero(smaller)) {
    const Tensor is_done = equals(smaller, 0);
    const Tensor rest = remainder(larger, replaced(smaller, is_done, 1));
    larger = where(is_done, larger, smaller);
    smaller = rest;
  }
  return abs(larger);
}

Tensor lcm(const Tensor& x, const Tensor& y) {
  const Tensor divisor = oarlock::gcd(x, y);
  return abs(floor_divide(x, replaced(divisor, equals(divisor, 0), 1)) * y);
}

}  // namespace oarlock::composite
