// Running a CPU kernel for a device that has none of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cc/core/tensor.h"

namespace oarlock {

// Whether falling back is allowed, with one warning for each kernel, or is an error. For the whole
// process. Returns the previous setting.
bool set_cpu_fallback_allowed(bool allowed);
bool cpu_fallback_allowed();

// For a device's kernel that leaves a call to the CPU: `return decline("why")` puts the reason in
// the warning or the error.
bool decline(std::string reason);

struct FallbackCount {
  std::string kernel;
  int64_t calls;
};
// Which kernels have fallen back, in order of name.
std::vector<FallbackCount> cpu_fallback_counts();
// Forgets the counts, so that each kernel warns again.
void reset_cpu_fallback_counts();

// One call: `stage` gives each argument's host version, and `finish` copies the outputs back.
class CpuFallback {
 public:
  CpuFallback(const char* kernel, Device device);
  ~CpuFallback();

  Tensor stage(const Tensor& input);
  std::optional<Tensor> stage(const std::optional<Tensor>& input);
  std::vector<Tensor> stage(const std::vector<Tensor>& inputs);
  std::optional<std::vector<Tensor>> stage(const std::optional<std::vector<Tensor>>& inputs);
  Tensor* stage(Tensor* output);
  std::vector<Tensor*> stage(const std::vector<Tensor*>& outputs);
  Device stage(Device) { return Device::cpu(); }
  template <class Attribute>
  const Attribute& stage(const Attribute& attribute) {
    return attribute;
  }

  void finish();

 private:
  struct Staged;
  Staged& staged_for(const Tensor& tensor);

  Device device_;
  std::vector<std::unique_ptr<Staged>> staged_;
};

}  // namespace oarlock
