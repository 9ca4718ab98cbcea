#include "cc/npu/launch.h"

#include "cc/npu/caching_allocator.h"

namespace oarlock::npu::internal {

Launch::Launch() : stream_(current_stream()), context_(stream_.device_index()) {}

void Launch::queue() {
  const uint64_t bytes = call_.workspace_size();
  // Freed before the work runs, which is safe because only this stream can reuse it.
  const Storage workspace = bytes > 0 ? allocate(bytes, stream_.device_index()) : Storage();
  call_.run(workspace ? workspace.data() : nullptr, stream_.handle());
}

void Launch::throw_declined() const { throw Declined(call_.refusal()); }

}  // namespace oarlock::npu::internal
