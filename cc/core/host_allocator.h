// Host memory for tensors. Freed blocks are kept for reuse, because the page faults of fresh memory
// cost more than most element-wise ops.
#pragma once

#include <cstddef>

namespace oarlock {

inline constexpr size_t kHostAlignment = 64;

void* host_allocate(size_t bytes);  // Throws MemoryError.
void host_free(void* memory, size_t bytes) noexcept;

// Of large blocks; small ones are not counted.
struct HostMemoryStats {
  size_t in_use = 0;
  size_t peak_in_use = 0;
  size_t cached = 0;
};
HostMemoryStats host_memory_stats();

// Gives the cached large blocks back to the system.
void empty_host_cache() noexcept;

}  // namespace oarlock
