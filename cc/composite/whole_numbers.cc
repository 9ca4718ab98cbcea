// Divisors of integers.
#include "cc/composite/common.h"

namespace oarlock::composite {

Tensor lcm(const Tensor& x, const Tensor& y) {
  const Tensor divisor = oarlock::gcd(x, y);
  return abs(floor_divide(x, replaced(divisor, equals(divisor, 0), 1)) * y);
}

}  // namespace oarlock::composite
