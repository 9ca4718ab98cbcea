// Scopes in which a device is current.
//
// Guards can be neither copied nor moved: they must end in the reverse of the order in which they
// began, and only a scope ensures that.
#pragma once

#include <optional>

#include "cc/core/device.h"

namespace oarlock {

class DeviceBackend;

// Does nothing for the CPU, and asks nothing of the driver for a device that is current already.
class DeviceGuard {
 public:
  // A device with no index means the current one, which is then restored whatever the scope sets.
  explicit DeviceGuard(Device device) : original_(device), current_(device) {
    if (!device.is_cpu()) enter(device);
  }
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  ~DeviceGuard() {
    if (backend_) leave();
  }

  // Another device of the guard's type. If it throws, the guard is as it was.
  void set_device(Device device);
  void set_index(DeviceIndex index) { set_device(Device(current_.type(), index)); }
  // A device of any type. For another type, the first type's device is restored.
  void reset_device(Device device);

  Device original_device() const { return original_; }
  Device current_device() const { return current_; }

 private:
  void enter(Device device);
  void leave() noexcept;

  DeviceBackend* backend_ = nullptr;
  Device original_;
  Device current_;
};

// A DeviceGuard that does nothing until it is given a device.
class OptionalDeviceGuard {
 public:
  OptionalDeviceGuard() = default;
  explicit OptionalDeviceGuard(std::optional<Device> device) {
    if (device) guard_.emplace(*device);
  }
  OptionalDeviceGuard(const OptionalDeviceGuard&) = delete;
  OptionalDeviceGuard& operator=(const OptionalDeviceGuard&) = delete;

  void set_device(Device device);
  void set_index(DeviceIndex index);  // Throws while there is no device to take the type from.
  void reset_device(Device device);
  // Restores the original device now.
  void reset() noexcept { guard_.reset(); }

  std::optional<Device> original_device() const;
  std::optional<Device> current_device() const;

 private:
  std::optional<DeviceGuard> guard_;
};

}  // namespace oarlock
