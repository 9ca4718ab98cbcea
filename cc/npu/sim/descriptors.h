#pragma once

// aclnn's descriptors and executors.

#include <cstdint>
#include <functional>
#include <vector>

#include "cc/npu/sim/machine.h"
#include "cc/npu/sim/view.h"

namespace npu_sim {

const View& view_at(Handle tensor);
long double scalar_at(Handle scalar);
const Dims& int_array_at(Handle array);
const Dims& bool_array_at(Handle array);

// What the first phase of an operator hands to the second.
struct Plan {
  std::vector<View> inputs;
  std::vector<View> outputs;
  std::function<void(const std::vector<View>& inputs, const std::vector<View>& outputs)> run;
};

void create_executor(const char* op, Plan plan, uint64_t* workspace_size, Handle* executor);
int launch(const char* op, void* workspace, uint64_t workspace_size, Handle executor,
           Handle stream);

}  // namespace npu_sim
