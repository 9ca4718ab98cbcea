// Mistakes in registering kernels, for the toy back end.

#include "cc/core/backend.h"
#include "cc/core/kernel_registry.h"
#include "cc/core/tensor.h"

namespace oarlock {
namespace {

bool unary(const Tensor&, Tensor*) { return false; }

[[gnu::constructor]] void add_kernels() {
  for (const char* name :
       {"sigmiod", "tanh_gard", "oarlock.tanh", "add_scaled", "matmul", "loaded_later.snake"}) {
    register_kernel(name, device_type_named("toy"), unary);
  }
}

}  // namespace
}  // namespace oarlock
