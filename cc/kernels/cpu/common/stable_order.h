// The sort under every op that orders elements.
#pragma once

#include <cstdint>
#include <vector>

namespace oarlock::cpu {

// The indices of `keys`, in the order of the keys and then in their own.
std::vector<int64_t> stable_order(const int64_t* keys, int64_t count);

// Writes the first `wanted` of that order. It reads every key for each, but allocates nothing and
// does not branch on the keys, which suits a few of a short row. It overwrites `keys`.
void first_in_order(int64_t* keys, int64_t count, int64_t wanted, int64_t* order);

}  // namespace oarlock::cpu
