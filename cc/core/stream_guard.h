// Scopes in which a stream is current. Like device guards, they can be neither copied nor moved.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cc/core/device_guard.h"

namespace oarlock {

// The thread's current stream on a device. The CPU has one stream, with id 0.
Stream current_stream(Device device);

// Makes a stream current on its device, and that device current.
class StreamGuard {
 public:
  explicit StreamGuard(Stream stream);
  StreamGuard(const StreamGuard&) = delete;
  StreamGuard& operator=(const StreamGuard&) = delete;
  ~StreamGuard();

  // Moves to another stream, restoring that of the device it leaves. If it throws, the guard is
  // as it was.
  void reset_stream(Stream stream);

  // What was current on the guarded stream's device, and will be again.
  Stream original_stream() const { return original_; }
  Stream current_stream() const { return current_; }
  Device original_device() const { return device_guard_.original_device(); }
  Device current_device() const { return device_guard_.current_device(); }

 private:
  DeviceGuard device_guard_;
  Stream original_;
  Stream current_;
};

// A StreamGuard that does nothing until it is given a stream.
class OptionalStreamGuard {
 public:
  OptionalStreamGuard() = default;
  explicit OptionalStreamGuard(std::optional<Stream> stream) {
    if (stream) guard_.emplace(*stream);
  }
  OptionalStreamGuard(const OptionalStreamGuard&) = delete;
  OptionalStreamGuard& operator=(const OptionalStreamGuard&) = delete;

  void reset_stream(Stream stream);
  // Restores the original stream and device now.
  void reset() noexcept { guard_.reset(); }

  std::optional<Stream> original_stream() const;
  std::optional<Stream> current_stream() const;
  std::optional<Device> original_device() const;
  std::optional<Device> current_device() const;

 private:
  std::optional<StreamGuard> guard_;
};

// Makes each stream current on its own device. The current device stays as it is.
class MultiStreamGuard {
 public:
  explicit MultiStreamGuard(std::span<const Stream> streams);
  MultiStreamGuard(const MultiStreamGuard&) = delete;
  MultiStreamGuard& operator=(const MultiStreamGuard&) = delete;
  ~MultiStreamGuard() { restore(); }

 private:
  void restore() noexcept;

  std::vector<Stream> originals_;
};

}  // namespace oarlock
