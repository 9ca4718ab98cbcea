// What core needs from a kind of accelerator. Guards, tensors and ops are written over it.
#pragma once

#include <cstddef>
#include <string_view>

#include "cc/core/device.h"
#include "cc/core/storage.h"

namespace oarlock {

class Scalar;
class Tensor;

class DeviceBackend {
 public:
  virtual ~DeviceBackend() = default;

  // 0 without a driver.
  virtual int device_count() noexcept = 0;
  // Throws if there is no such device. Override it to say why a driver is missing.
  virtual void check_device(DeviceIndex index);

  // The thread's current device. Asking opens nothing. Guards call set_device only for a change,
  // so every call below that needs an open device opens it itself.
  virtual DeviceIndex current_device() = 0;
  // Leaves the current device as it was if it throws.
  virtual void set_device(DeviceIndex index) = 0;
  // set_device for destructors. It must not open a device that was never used.
  virtual void restore_device(DeviceIndex index) noexcept = 0;

  // The current stream belongs to the thread and the device. Setting one does not change device.
  virtual Stream current_stream(DeviceIndex index) = 0;
  virtual void set_stream(Stream stream) = 0;
  virtual void restore_stream(Stream stream) noexcept = 0;
  // Holds back later work on `waiter` until the work now on `producer` is done.
  virtual void wait_stream(Stream waiter, Stream producer) = 0;
  // Keeps the memory from being reused before `stream` is done with it.
  virtual void record_stream(const Storage& storage, Stream stream) = 0;
  virtual void synchronize(DeviceIndex index) = 0;

  // Core calls the rest with the device that it names current. `bytes` is never 0.
  virtual Storage allocate(size_t bytes, DeviceIndex index) = 0;
  // Both follow the current stream's work, and are done with the host memory when they return.
  virtual void copy_to_host(void* host, const void* source, size_t bytes, DeviceIndex index) = 0;
  virtual void copy_from_host(void* target, const void* host, size_t bytes, DeviceIndex index) = 0;
  // Copies between two tensors of one shape that do not overlap, both on devices of this type,
  // perhaps strided or of different dtypes. The target's device is current. Returning false sends
  // the copy through the host.
  virtual bool copy_tensor(const Tensor& target, const Tensor& source);
  // Sets each element of a tensor, perhaps strided, to a value that its dtype holds exactly.
  // Returning false has the value copied from the host.
  virtual bool fill(const Tensor& target, const Scalar& value);
};

// Gives `name` a device type. The back end must live for ever. Throws if the name is taken.
DeviceType register_backend(std::string_view name, DeviceBackend* backend);

DeviceBackend& backend_for(DeviceType type);          // Throws for the CPU, which needs none.
DeviceType device_type_named(std::string_view name);  // Throws ValueError.

}  // namespace oarlock
