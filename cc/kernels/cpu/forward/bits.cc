// What depends on how numbers are stored.
#include <algorithm>
#include <cstdint>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::cpu {
namespace {

// A tensor with no dimensions may be wider than the result, and must not wrap around to a few
// places.
Operand places_in(const Tensor& y) {
  if (y.rank() > 0) return y;
  return std::clamp<int64_t>(item_of(y).to<int64_t>(), -1, 64);
}

}  // namespace

void nextafter(const Tensor& x, const Tensor& y, Tensor* out) {
  map<Loop::next_float>({x, y}, *out);
}

void frexp(const Tensor& x, Tensor* mantissa, Tensor* exponent) {
  map<Loop::exponent_of>({x}, *exponent);
  map<Loop::mantissa_of>({x}, *mantissa);
}

void bitwise_left_shift(const Tensor& x, const Tensor& y, Tensor* out) {
  map<Loop::shift_left>({x, places_in(y)}, *out);
}

void bitwise_right_shift(const Tensor& x, const Tensor& y, bool is_arithmetic, Tensor* out) {
  // A narrow integer is widened with copies of its sign.
  const int64_t width = 8 * static_cast<int64_t>(out->element_size());
  const int64_t kept = is_arithmetic || width >= 32 ? -1 : (1 << width) - 1;
  map<Loop::shift_right>({x, places_in(y), kept, is_arithmetic ? -1 : 0}, *out);
}

}  // namespace oarlock::cpu
