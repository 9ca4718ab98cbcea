#include "cc/core/kernel_registry.h"

#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>

namespace oarlock {
namespace {

struct Kernel {
  detail::ErasedKernel function;
  const std::type_info* signature;
};

struct Registry {
  std::shared_mutex mutex;
  std::map<DeviceType, std::map<std::string, Kernel, std::less<>>> kernels;
};

Registry& registry() {
  static auto* const instance = new Registry;  // Ops may run after static objects have ended.
  return *instance;
}

const Kernel* lookup(std::string_view name, DeviceType type) {
  const std::shared_lock lock(registry().mutex);
  const auto of_type = registry().kernels.find(type);
  if (of_type == registry().kernels.end()) return nullptr;
  const auto found = of_type->second.find(name);
  return found == of_type->second.end() ? nullptr : &found->second;
}

}  // namespace

void detail::register_kernel(std::string_view name, DeviceType type, ErasedKernel kernel,
                             const std::type_info& signature) {
  OARLOCK_CHECK(type != DeviceType::CPU && type != DeviceType::UNSPECIFIED, ValueError,
                "the kernel '", name, "' needs a back end's device type; CPU kernels are linked");
  const std::unique_lock lock(registry().mutex);
  const bool added = registry().kernels[type].emplace(name, Kernel{kernel, &signature}).second;
  OARLOCK_CHECK(added, ValueError, "the ", type, " kernel '", name, "' is already registered");
}

detail::ErasedKernel detail::find_kernel(std::string_view name, DeviceType type,
                                         const std::type_info& signature) {
  const Kernel* kernel = lookup(name, type);
  if (!kernel) return nullptr;
  OARLOCK_CHECK(*kernel->signature == signature, TypeError, "the ", type, " kernel '", name,
                "' has other parameters than the op passes: it is ", kernel->signature->name(),
                ", not ", signature.name(), " (c++filt -t decodes these)");
  return kernel->function;
}

bool has_kernel(std::string_view name, DeviceType type) { return lookup(name, type) != nullptr; }

}  // namespace oarlock
