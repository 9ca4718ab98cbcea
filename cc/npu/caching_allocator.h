// Device memory, cached by stream.
//
// A freed block is reused at once, but only by the stream that it was allocated on, whose later
// work cannot overtake its earlier work. Freeing makes no driver call.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/core/storage.h"
#include "cc/npu/stream.h"

namespace oarlock::npu {

struct MemoryStat {
  int64_t current = 0;
  int64_t peak = 0;
  int64_t allocated = 0;  // The sum of all increases,
  int64_t freed = 0;      // and of all decreases.
};

struct MemoryStats {
  MemoryStat allocations;
  MemoryStat allocated_bytes;  // In tensors, after rounding.
  MemoryStat segments;         // What was asked of the driver.
  MemoryStat reserved_bytes;
  int64_t retries = 0;  // How often the cache was emptied to make room.
  int64_t out_of_memory = 0;
};

// For use on the device's current stream. Throws OutOfMemoryError.
Storage allocate(size_t bytes, DeviceIndex index);

// Says that `stream` uses this memory too: once freed, it is not reused until that stream has
// finished the work that it then had. Memory from elsewhere is left alone.
void record_stream(const Storage& storage, NPUStream stream);

// Waits for each used device, and gives its unused segments back to the driver.
void empty_cache();

MemoryStats memory_stats(DeviceIndex index = current_device());
void reset_peak_memory_stats(DeviceIndex index = current_device());

}  // namespace oarlock::npu
