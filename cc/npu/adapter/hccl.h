// HCCL, CANN's collectives. Its library is opened at the first call. Each function throws on
// failure (see errors.h), and needs the calling thread to be bound to the communicator's context.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cc/core/dtype.h"
#include "cc/npu/adapter/driver.h"

namespace oarlock::npu::hccl {

using Handle = struct OpaqueCommunicator*;

enum class Reduction : int { kSum = 0, kProduct = 1, kMax = 2, kMin = 3 };

// Dense device memory. `count` is that of one rank's share.
struct Buffers {
  void* input;
  void* output;
  uint64_t count;
  DType dtype;
};

// One rank makes it, and every rank of the communicator then passes it to `create`.
std::string root_info();
Handle create(std::string_view root_info, uint32_t ranks, uint32_t rank);  // Waits for them all.
void destroy(Handle communicator);

// These queue their work.
void all_reduce(Handle communicator, Buffers buffers, Reduction reduction, StreamHandle stream);
void reduce_scatter(Handle communicator, Buffers buffers, Reduction reduction, StreamHandle stream);
void all_gather(Handle communicator, Buffers buffers, StreamHandle stream);
void broadcast(Handle communicator, Buffers buffers, uint32_t root, StreamHandle stream);

}  // namespace oarlock::npu::hccl
