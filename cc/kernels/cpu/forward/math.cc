#include <cmath>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::cpu {

void round(const Tensor& x, int decimals, Tensor* out) {
  if (!is_floating(x.dtype())) return copy_into(*out, x);
  if (decimals == 0) return map<Loop::round_whole>({x}, *out);
  const double power = std::pow(10.0, std::fabs(decimals));
  map<Loop::round_scaled>({x, decimals > 0 ? power : 1, decimals < 0 ? power : 1}, *out);
}

}  // namespace oarlock::cpu
