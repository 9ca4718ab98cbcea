// The process's random number generator.
#pragma once

#include <cstdint>

namespace oarlock {

// SplitMix64, read by position, so that what an op draws does not depend on its thread count.
class RandomStream {
 public:
  RandomStream(uint64_t seed, uint64_t number) : key_(mix(mix(seed) + kGamma * (number + 1))) {}

  uint64_t bits(uint64_t position) const { return mix(key_ + kGamma * position); }
  // In [0, 1).
  double uniform(uint64_t position) const {
    return static_cast<double>(static_cast<int64_t>(bits(position) >> 11)) * 0x1p-53;
  }
  // In [0, bound), with no bias. `bound` is not 0.
  uint64_t below(uint64_t bound, uint64_t position) const;

 private:
  static constexpr uint64_t kGamma = 0x9E3779B97F4A7C15;

  static constexpr uint64_t mix(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
    return value ^ (value >> 31);
  }

  uint64_t key_;
};

// A stream that no other call gets. Each random op takes one.
RandomStream next_random_stream();

struct RandomState {
  uint64_t seed = 0;
  uint64_t streams_taken = 0;
};

// Until it is set, the seed comes from the operating system.
RandomState random_state();
void set_random_state(RandomState state);

}  // namespace oarlock
