// What depends on how numbers are stored.
#include <bit>
#include <cmath>

#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/one_by_one.h"

namespace oarlock::cpu {
namespace {

int64_t bits_in(const Tensor& x) { return 8 * static_cast<int64_t>(x.element_size()); }

struct Split {
  double mantissa;
  double exponent;
};

Split split_off_exponent(double value) {
  constexpr uint64_t kHalf = 1022;  // The stored exponent of the numbers from 1/2 to 1.
  const auto bits = std::bit_cast<uint64_t>(value);
  if (std::isnormal(value)) [[likely]] {
    const uint64_t exponent = (bits >> 52 & 0x7FF) - kHalf;
    return {std::bit_cast<double>(bits - (exponent << 52)), double(int64_t(exponent))};
  }
  int exponent = 0;
  const double mantissa = std::isfinite(value) ? std::frexp(value, &exponent) : value;
  return {mantissa, double(exponent)};
}

}  // namespace

void nextafter(const Tensor& x, const Tensor& y, Tensor* out) {
  map<Loop::next_float>({x, y}, *out);
}

void frexp(const Tensor& x, Tensor* mantissa, Tensor* exponent) {
  const auto exponent_of = [](int64_t, double value) { return split_off_exponent(value).exponent; };
  const auto mantissa_of = [](int64_t, double value) { return split_off_exponent(value).mantissa; };
  one_by_one<double>(*exponent, exponent_of, x);
  one_by_one<double>(*mantissa, mantissa_of, x);
}

void bitwise_left_shift(const Tensor& x, const Tensor& y, Tensor* out) {
  const auto shift = [width = bits_in(*out)](int64_t, int64_t value, int64_t by) {
    return by < 0 || by >= width ? 0 : value << by;
  };
  one_by_one<int64_t>(*out, shift, x, y);
}

void bitwise_right_shift(const Tensor& x, const Tensor& y, bool is_arithmetic, Tensor* out) {
  const auto shift = [=, width = bits_in(*out)](int64_t, int64_t value, int64_t by) -> int64_t {
    const bool moves_all = by < 0 || by >= width;
    if (is_arithmetic) return value >> (moves_all ? 63 : by);
    return moves_all ? 0 : (static_cast<uint64_t>(value) & UINT64_MAX >> (64 - width)) >> by;
  };
  one_by_one<int64_t>(*out, shift, x, y);
}

}  // namespace oarlock::cpu
