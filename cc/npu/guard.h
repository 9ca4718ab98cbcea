// Core's guards, taking an NPU's index. Like those, they can be neither copied nor moved.
#pragma once

#include <optional>

#include "cc/core/device_guard.h"
#include "cc/core/stream_guard.h"
#include "cc/npu/stream.h"

namespace oarlock::npu {

class NPUGuard {
 public:
  explicit NPUGuard(DeviceIndex index) : guard_(device(index)) {}
  explicit NPUGuard(Device device) : NPUGuard(index_of(device)) {}

  void set_index(DeviceIndex index) { guard_.set_index(index); }
  void set_device(Device device) { set_index(index_of(device)); }
  void reset_device(Device device) { set_device(device); }

  Device original_device() const { return guard_.original_device(); }
  Device current_device() const { return guard_.current_device(); }

 private:
  DeviceGuard guard_;
};

class OptionalNPUGuard {
 public:
  OptionalNPUGuard() = default;
  explicit OptionalNPUGuard(std::nullopt_t) {}
  explicit OptionalNPUGuard(std::optional<DeviceIndex> index) {
    if (index) set_index(*index);
  }
  explicit OptionalNPUGuard(std::optional<Device> device) {
    if (device) set_device(*device);
  }

  void set_index(DeviceIndex index) { guard_.set_device(device(index)); }
  void set_device(Device device) { set_index(index_of(device)); }
  void reset_device(Device device) { set_device(device); }
  void reset() noexcept { guard_.reset(); }

  std::optional<Device> original_device() const { return guard_.original_device(); }
  std::optional<Device> current_device() const { return guard_.current_device(); }

 private:
  OptionalDeviceGuard guard_;
};

class NPUStreamGuard {
 public:
  explicit NPUStreamGuard(NPUStream stream) : guard_(stream) {}

  void reset_stream(NPUStream stream) { guard_.reset_stream(stream); }

  NPUStream original_stream() const { return NPUStream(guard_.original_stream()); }
  NPUStream current_stream() const { return NPUStream(guard_.current_stream()); }
  Device original_device() const { return guard_.original_device(); }
  Device current_device() const { return guard_.current_device(); }

 private:
  StreamGuard guard_;
};

}  // namespace oarlock::npu
