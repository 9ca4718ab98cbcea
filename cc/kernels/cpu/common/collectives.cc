#include "cc/kernels/cpu/common/collectives.h"

#include <atomic>

#include "cc/core/copy.h"
#include "cc/core/errors.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kAlone = -1;
constinit std::atomic<CollectiveRunner> current_runner = nullptr;

void run_alone(const Collective& call) {
  const Tensor &input = call.input, &output = call.output;
  OARLOCK_CHECK(call.root == 0 && input.numel() == output.numel(), ValueError,
                "the group has only one rank");
  if (input.is_same(output)) return;
  copy_into(output, input.as_strided(output.shape(), output.strides(), input.offset()));
}

}  // namespace

void set_collective_runner(CollectiveRunner runner) { current_runner = runner; }

void run_collective(const Collective& call) {
  if (call.group == kAlone) return run_alone(call);
  const CollectiveRunner runner = current_runner;
  OARLOCK_CHECK(runner, Error,
                "it needs the other ranks: call distributed.init_parallel_env() first");
  runner(call);
}

}  // namespace oarlock::cpu
