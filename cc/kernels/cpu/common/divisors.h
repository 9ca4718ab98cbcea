// What gcd asks of the CPU.
#pragma once

#include <cstdint>
#include <numeric>

#include "cc/kernels/cpu/common/one_by_one.h"

namespace oarlock::cpu {

// The greatest common ones, of integers of one shape and dtype.
inline Tensor divisors(const Tensor& x, const Tensor& y) {
  const auto size = [](int64_t value) { return value < 0 ? -uint64_t(value) : uint64_t(value); };
  const auto divisor = [=](int64_t, int64_t a, int64_t b) -> int64_t {
    return std::gcd(size(a), size(b));
  };
  const Tensor out = Tensor::empty(x.shape(), x.dtype());
  one_by_one<int64_t>(out, divisor, x, y);
  return out;
}

}  // namespace oarlock::cpu
