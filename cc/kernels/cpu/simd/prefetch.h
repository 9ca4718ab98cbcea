// Asking for memory before it is read.
//
// Note [Streams]
// A core reads memory a quarter faster or more as a few distant streams than as one, since the
// hardware fetches only so far ahead in each. So loops that are bound by reading cut their operand
// into equal parts, and go through those side by side. Asking for more lines than the core can have
// under way stalls it: eight streams with a lead of sixteen lines lose a quarter on Zen 3.
#pragma once

#include <cstdint>

namespace oarlock::cpu {
namespace {

// The elements in a line of the cache.
template <class T>
constexpr int64_t kLine = 64 / sizeof(T);

constexpr int kStreams = 4;
// How many elements ahead to ask for in each.
template <class T>
constexpr int64_t kStreamLead = 5 * kLine<T>;

// The level to fill, as __builtin_prefetch numbers them. Far more fetches can be under way to the
// second than to the first.
enum class Cache { kFirst = 3, kSecond = 2 };

// The element may lie past the end of the array.
template <Cache kLevel, class T>
[[gnu::always_inline]] inline void prefetch(const T* array, int64_t index) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(array) + index * sizeof(T);
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, static_cast<int>(kLevel));
}

}  // namespace
}  // namespace oarlock::cpu
