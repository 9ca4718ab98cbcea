#include "cc/core/backend.h"

#include <atomic>
#include <mutex>

#include "cc/core/checking.h"
#include "cc/core/registration_faults.h"

namespace oarlock {
namespace {

struct Registration {
  char name[32];
  DeviceBackend* backend;
};

// Indexed by DeviceType. Entries are only added, so readers need no lock. Nothing here has a
// destructor, because tensors may outlive static objects.
constexpr size_t kMaxTypes = 16;
constinit Registration registrations[kMaxTypes] = {{"unspecified", nullptr}, {"cpu", nullptr}};
constinit std::atomic<size_t> type_count = 2;
constinit std::mutex registration_mutex;

}  // namespace

void DeviceBackend::check_device(DeviceIndex index) {
  const int count = device_count();
  OARLOCK_CHECK(index < count, IndexError, "device index ", index, " is out of range: there are ",
                count, " devices of this type");
}

bool DeviceBackend::copy_tensor(const Tensor&, const Tensor&) { return false; }
bool DeviceBackend::fill(const Tensor&, const Scalar&) { return false; }

DeviceType register_backend(std::string_view name, DeviceBackend* backend) try {
  OARLOCK_CHECK(!name.empty() && name.size() < sizeof(Registration::name) &&
                    name.find(':') == std::string_view::npos,
                ValueError, "a device type needs a name of 1 to 31 characters with no colon, got '",
                name, "'");
  OARLOCK_CHECK(backend, ValueError, "the back end for '", name, "' is null");
  const std::lock_guard lock(registration_mutex);
  const size_t type = type_count;
  for (size_t taken = 0; taken < type; ++taken) {
    OARLOCK_CHECK(name != registrations[taken].name, ValueError, "the device type '", name,
                  "' is already registered");
  }
  OARLOCK_CHECK(type < kMaxTypes, Error, "there is no room for another device type");
  name.copy(registrations[type].name, name.size());
  registrations[type].backend = backend;
  type_count = type + 1;
  return static_cast<DeviceType>(type);
} catch (const Error& error) {
  detail::RegistrationFaults::keep_or_rethrow(error.what());
  return DeviceType::UNSPECIFIED;
}

DeviceBackend& backend_for(DeviceType type) {
  const auto index = static_cast<size_t>(type);
  OARLOCK_CHECK(index < type_count && registrations[index].backend, ValueError, "the device type '",
                type, "' has no back end");
  return *registrations[index].backend;
}

DeviceType device_type_named(std::string_view name) {
  constexpr auto kFirst = static_cast<size_t>(DeviceType::CPU);
  for (size_t type = kFirst; type < type_count; ++type) {
    if (name == registrations[type].name) return static_cast<DeviceType>(type);
  }
  std::string known;
  for (size_t type = kFirst; type < type_count; ++type) {
    known += join_message({known.empty() ? "" : ", ", registrations[type].name});
  }
  OARLOCK_THROW(ValueError, "unknown device type '", name, "'; the types are ", known);
}

std::vector<std::string> detail::device_type_names() {
  std::vector<std::string> names;
  for (size_t type = 0; type < type_count; ++type) {
    if (registrations[type].backend) names.emplace_back(registrations[type].name);
  }
  return names;
}

std::string to_string(DeviceType type) {
  const auto index = static_cast<size_t>(type);
  return index < type_count ? registrations[index].name : "unregistered";
}

}  // namespace oarlock
