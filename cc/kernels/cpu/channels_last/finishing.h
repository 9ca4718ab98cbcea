// A Finish, on vectors.
#pragma once

#include "cc/kernels/cpu/channels_last/loops.h"
#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu::channels_last {
namespace {

using Floats = Vec<float>;
constexpr int64_t kWidth = kLanes<float>;

class Finisher {
 public:
  Finisher(const Finish& finish, float* out)
      : out_(out), residual_(finish.residual), lowest_(finish.lowest), highest_(finish.highest) {}

  // `place` counts from `offset` in the result.
  void store(int64_t offset, auto place, Floats sum) const {
    store_bounded(offset, place, residual_ ? add_residual(offset, place, sum) : sum);
  }

  // The two halves of that, for loops that ask once whether there is a residual.
  bool has_residual() const { return residual_; }
  Floats add_residual(int64_t offset, auto place, Floats sum) const {
    return sum + place.load(residual_ + offset);
  }
  void store_bounded(int64_t offset, auto place, Floats sum) const {
    place.store(out_ + offset, min_or_first(max_or_first(sum, lowest_), highest_));
  }

 private:
  float* out_;
  const float* residual_;
  Floats lowest_, highest_;
};

}  // namespace
}  // namespace oarlock::cpu::channels_last
