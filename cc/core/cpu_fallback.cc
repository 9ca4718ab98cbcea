#include "cc/core/cpu_fallback.h"

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "cc/core/copy.h"
#include "cc/core/kernel_registry.h"
#include "cc/core/warnings.h"

namespace oarlock {
namespace {

std::atomic<bool> fallback_allowed = true;
thread_local std::string decline_reason;

struct Counts {
  std::mutex mutex;
  std::map<std::string, int64_t> calls;
};

Counts& counts() {
  static auto* const instance = new Counts;  // Ops may run after static objects have ended.
  return *instance;
}

int64_t count_call(const char* kernel) {
  const std::lock_guard lock(counts().mutex);
  return ++counts().calls[kernel];
}

std::string why_not_on_device(const char* kernel, DeviceType type) {
  const std::string reason = std::exchange(decline_reason, {});
  // Users' filters of warnings match this start.
  const std::string start = join_message({"no ", type, " kernel '", kernel, "' "});
  if (!has_kernel(kernel, type)) return start + "exists";
  return start + "takes these arguments" + (reason.empty() ? "" : " (" + reason + ")");
}

}  // namespace

bool decline(std::string reason) {
  decline_reason = std::move(reason);
  return false;
}

bool set_cpu_fallback_allowed(bool allowed) { return fallback_allowed.exchange(allowed); }
bool cpu_fallback_allowed() { return fallback_allowed; }

std::vector<FallbackCount> cpu_fallback_counts() {
  const std::lock_guard lock(counts().mutex);
  std::vector<FallbackCount> result;
  for (const auto& [kernel, calls] : counts().calls) result.push_back({kernel, calls});
  return result;
}

void reset_cpu_fallback_counts() {
  const std::lock_guard lock(counts().mutex);
  counts().calls.clear();
}

// A tensor that is both an input and an output has one of these, whichever is staged first.
struct CpuFallback::Staged {
  Tensor original;
  Tensor host;
  bool loaded = false;
  Tensor* output = nullptr;
};

CpuFallback::CpuFallback(const char* kernel, Device device) : device_(device) {
  const std::string why = why_not_on_device(kernel, device.type());
  OARLOCK_CHECK(fallback_allowed, NotImplementedError, why,
                ", and falling back to the CPU is switched off");
  if (count_call(kernel) == 1) warn(why + ", so it falls back to the CPU, which is slow");
}

CpuFallback::~CpuFallback() = default;

CpuFallback::Staged& CpuFallback::staged_for(const Tensor& tensor) {
  for (const auto& staged : staged_) {
    if (staged->original.is_same(tensor)) return *staged;
  }
  Staged staged{tensor, Tensor()};
  if (tensor.is_placeholder()) {
    staged.host = Tensor::placeholder(tensor.meta(), Device::cpu());
    staged.loaded = true;
  } else if (tensor.is_sparse() || tensor.device().is_cpu()) {
    staged.host = to_device(tensor, Device::cpu());
    staged.loaded = true;
  } else {
    staged.host = Tensor::empty(tensor.shape(), tensor.dtype());
  }
  return *staged_.emplace_back(std::make_unique<Staged>(std::move(staged)));
}

Tensor CpuFallback::stage(const Tensor& input) {
  if (!input.defined()) return input;
  Staged& staged = staged_for(input);
  if (!staged.loaded) copy_into(staged.host, input);
  staged.loaded = true;
  return staged.host;
}

std::optional<Tensor> CpuFallback::stage(const std::optional<Tensor>& input) {
  return input ? std::optional(stage(*input)) : std::nullopt;
}

std::vector<Tensor> CpuFallback::stage(const std::vector<Tensor>& inputs) {
  std::vector<Tensor> hosts;
  for (const Tensor& input : inputs) hosts.push_back(stage(input));
  return hosts;
}

std::optional<std::vector<Tensor>> CpuFallback::stage(
    const std::optional<std::vector<Tensor>>& inputs) {
  return inputs ? std::optional(stage(*inputs)) : std::nullopt;
}

Tensor* CpuFallback::stage(Tensor* output) {
  if (!output || !output->defined()) return output;
  Staged& staged = staged_for(*output);
  staged.output = output;
  return &staged.host;
}

std::vector<Tensor*> CpuFallback::stage(const std::vector<Tensor*>& outputs) {
  std::vector<Tensor*> hosts;
  for (Tensor* output : outputs) hosts.push_back(stage(output));
  return hosts;
}

void CpuFallback::finish() {
  for (const auto& staged : staged_) {
    if (!staged->output) continue;
    if (staged->original.storage()) {
      copy_into(staged->original, staged->host);
    } else {
      *staged->output = to_device(staged->host, device_);
    }
  }
}

}  // namespace oarlock
