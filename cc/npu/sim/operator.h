#pragma once

// What the simulated operators have in common. Each is a function from its descriptors to a Plan.

#include "cc/npu/sim/descriptors.h"

namespace npu_sim {

using Views = const std::vector<View>&;

inline void check(bool condition, const char* message) {
  require(condition, kOpParamInvalid, message);
}

// Arithmetic is accepted only in the types that every aclnn operator is documented to take.
inline const View& floating(Handle tensor) {
  const View& view = view_at(tensor);
  check(view.type == kFloat || view.type == kFloat16 || view.type == kBfloat16,
        "expected float32, float16 or bfloat16");
  return view;
}

inline const View& shaped(const View& view, const Dims& dims) {
  check(view.dims == dims, "a tensor has the wrong shape");
  return view;
}

inline Dims broadcast(Dims a, Dims b) {
  if (a.size() < b.size()) a.swap(b);
  for (size_t axis = 0, lead = a.size() - b.size(); axis < b.size(); ++axis) {
    if (a[lead + axis] == 1) a[lead + axis] = b[axis];
  }
  return a;
}

template <auto kPlan, const char* kFirstName, const char* kName>
struct Phases;

template <typename... Parameters, Plan (*kPlan)(Parameters...), const char* kFirstName,
          const char* kName>
struct Phases<kPlan, kFirstName, kName> {
  static int first(Parameters... arguments, uint64_t* workspace_size, Handle* executor) {
    return call(kFirstName,
                [&] { create_executor(kName, kPlan(arguments...), workspace_size, executor); });
  }
  static int second(void* workspace, uint64_t size, Handle executor, Handle stream) {
    return launch(kName, workspace, size, executor, stream);
  }
};

}  // namespace npu_sim

// Exports aclnnNameGetWorkspaceSize and aclnnName.
#define NPU_SIM_OPERATOR(Name, plan)                                                \
  static constexpr char k##Name##First[] = "aclnn" #Name "GetWorkspaceSize";        \
  static constexpr char k##Name##Second[] = "aclnn" #Name;                          \
  using Name##Phases = npu_sim::Phases<plan, k##Name##First, k##Name##Second>;      \
  NPU_SIM_EXPORT_HIDABLE(aclnn##Name##GetWorkspaceSize, Name##Phases::first, false) \
  NPU_SIM_EXPORT_HIDABLE(aclnn##Name, Name##Phases::second, false)
