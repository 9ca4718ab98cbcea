#include "cc/core/device_guard.h"

#include "cc/core/backend.h"

namespace oarlock {

void DeviceGuard::enter(Device device) {
  DeviceBackend& backend = backend_for(device.type());
  const Device original(device.type(), backend.current_device());
  if (device.has_index() && device != original) backend.set_device(device.index());
  if (backend_) leave();  // Only now, so that a failed reset_device changes nothing.
  backend_ = &backend;
  original_ = original;
  current_ = device.has_index() ? device : original;
}

void DeviceGuard::leave() noexcept { backend_->restore_device(original_.index()); }

void DeviceGuard::set_device(Device device) {
  OARLOCK_CHECK(device.type() == current_.type(), ValueError, "a guard for ", current_,
                " cannot be set to ", device, "; use reset_device");
  if (!backend_ || !device.has_index()) return;
  if (device.index() != backend_->current_device()) backend_->set_device(device.index());
  current_ = device;
}

void DeviceGuard::reset_device(Device device) {
  if (device.type() == current_.type()) return set_device(device);
  if (!device.is_cpu()) return enter(device);
  leave();
  backend_ = nullptr;
  original_ = current_ = device;
}

void OptionalDeviceGuard::set_device(Device device) {
  if (guard_) return guard_->set_device(device);
  guard_.emplace(device);
}

void OptionalDeviceGuard::set_index(DeviceIndex index) {
  OARLOCK_CHECK(guard_, ValueError, "this guard has no device type yet; use set_device");
  guard_->set_index(index);
}

void OptionalDeviceGuard::reset_device(Device device) {
  if (guard_) return guard_->reset_device(device);
  guard_.emplace(device);
}

std::optional<Device> OptionalDeviceGuard::original_device() const {
  return guard_ ? std::optional(guard_->original_device()) : std::nullopt;
}

std::optional<Device> OptionalDeviceGuard::current_device() const {
  return guard_ ? std::optional(guard_->current_device()) : std::nullopt;
}

}  // namespace oarlock
