// Runs aclnn operators on the current device and stream.
#pragma once

#include <type_traits>

#include "cc/npu/adapter/operators.h"
#include "cc/npu/caching_allocator.h"

namespace oarlock::npu {

// Returns false, having done nothing, if this CANN lacks the operator.
template <class... Parameters>
[[nodiscard]] bool launch(const aclnn::Operator<Parameters...>& op,
                          const std::type_identity_t<Parameters>&... arguments) {
  const NPUStream stream = current_stream();
  const ContextScope context(stream.device_index());
  if (!op.available()) return false;
  aclnn::Call call;
  const uint64_t bytes = call.plan(op, arguments...);
  // Freed before the work runs, which is safe because only this stream can reuse it.
  const Storage workspace = bytes > 0 ? allocate(bytes, stream.device_index()) : Storage();
  call.run(workspace ? workspace.data() : nullptr, stream.handle());
  return true;
}

}  // namespace oarlock::npu
