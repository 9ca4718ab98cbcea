#include "cc/core/random.h"

#include <unistd.h>

#include <mutex>
#include <optional>

#include "cc/core/errors.h"

namespace oarlock {
namespace {

constinit std::mutex state_mutex;
constinit std::optional<RandomState> state;

// The caller holds the mutex.
RandomState& seeded_state() {
  if (!state) {
    uint64_t seed;
    OARLOCK_CHECK(getentropy(&seed, sizeof seed) == 0, Error,
                  "the operating system gave no random seed; set one");
    state = RandomState{seed};
  }
  return *state;
}

}  // namespace

uint64_t RandomStream::below(uint64_t bound, uint64_t position) const {
  // Lemire's method: the few draws that would favour some results are replaced.
  for (uint64_t draw = bits(position);; draw = mix(draw + kGamma)) {
    const unsigned __int128 scaled = static_cast<unsigned __int128>(draw) * bound;
    const auto fraction = static_cast<uint64_t>(scaled);
    if (fraction >= bound || fraction >= -bound % bound) return static_cast<uint64_t>(scaled >> 64);
  }
}

RandomStream next_random_stream() {
  const std::lock_guard lock(state_mutex);
  RandomState& current = seeded_state();
  return {current.seed, current.streams_taken++};
}

RandomState random_state() {
  const std::lock_guard lock(state_mutex);
  return seeded_state();
}

void set_random_state(RandomState wanted) {
  const std::lock_guard lock(state_mutex);
  state = wanted;
}

}  // namespace oarlock
