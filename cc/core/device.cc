#include "cc/core/device.h"

#include <charconv>

#include "cc/core/backend.h"

namespace oarlock {
namespace {

constinit thread_local Device thread_default_device = Device::cpu();

}  // namespace

Device Device::parse(std::string_view text) {
  const size_t colon = text.find(':');
  const DeviceType type = device_type_named(text.substr(0, colon));
  if (colon == std::string_view::npos) return Device(type);

  const std::string_view digits = text.substr(colon + 1);
  int64_t index = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), index);
  OARLOCK_CHECK(error == std::errc() && end == digits.end() && index >= 0 &&
                    index <= (type == DeviceType::CPU ? 0 : DeviceIndex::kMax),
                ValueError, "the device '", text, "' has no valid index after its colon");
  return Device(type, index);
}

Device resolve_device(Device device) {
  if (!device.is_specified()) return thread_default_device;
  if (device.is_cpu()) return device;
  DeviceBackend& backend = backend_for(device.type());
  const DeviceIndex index = device.has_index() ? device.index() : backend.current_device();
  backend.check_device(index);
  return Device(device.type(), index);
}

Device default_device() { return thread_default_device; }
void set_default_device(Device device) { thread_default_device = resolve_device(device); }

std::string to_string(DeviceIndex index) { return std::to_string(int{index}); }

std::string to_string(Device device) {
  return device.has_index() ? join_message({device.type(), ":", device.index()})
                            : to_string(device.type());
}

}  // namespace oarlock
