// The sort under every op that orders elements.
#pragma once

#include <cstdint>
#include <vector>

namespace oarlock::cpu {

// The indices of `keys`, in the order of the keys and then in their own.
std::vector<int64_t> stable_order(const int64_t* keys, int64_t count);

}  // namespace oarlock::cpu
