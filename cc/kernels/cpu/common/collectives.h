// The kernels of collective ops hand their work, on any device, to whoever knows the other ranks.
#pragma once

#include <cstdint>
#include <string>

#include "cc/core/tensor.h"

namespace oarlock::cpu {

struct Collective {
  const char* name;
  int64_t group;
  Tensor input;  // Both are contiguous. They are one tensor if they have one shape.
  Tensor output;
  std::string reduction = {};
  int64_t root = 0;
};

using CollectiveRunner = void (*)(const Collective&);
void set_collective_runner(CollectiveRunner runner);

// Throws if the group has other ranks and there is no runner.
void run_collective(const Collective& call);

}  // namespace oarlock::cpu
