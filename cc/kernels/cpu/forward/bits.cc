// What depends on how numbers are stored.
#include <cmath>

#include "cc/kernels/cpu/common/one_by_one.h"

namespace oarlock::cpu {
namespace {

int64_t bits_in(const Tensor& x) { return 8 * static_cast<int64_t>(x.element_size()); }

}  // namespace

void nextafter(const Tensor& x, const Tensor& y, Tensor* out) {
  visit_dtype<float, double>(out->dtype(), [&]<class T>() {
    one_by_one<T>(*out, [](int64_t, T from, T to) { return std::nextafter(from, to); }, x, y);
  });
}

void frexp(const Tensor& x, Tensor* mantissa, Tensor* exponent) {
  const auto exponent_of = [](int64_t, double value) {
    return std::isfinite(value) && value != 0 ? std::logb(value) + 1 : 0.0;
  };
  const auto mantissa_of = [](int64_t, double value) {
    int unused;
    return std::frexp(value, &unused);
  };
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
