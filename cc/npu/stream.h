// NPU streams. Each device has a default stream and a pool, all made on first use and kept.
#pragma once

#include "cc/core/device.h"
#include "cc/npu/functions.h"

namespace oarlock::npu {

inline constexpr int kStreamPoolSize = 32;

// A checked name for a stream, cheap to copy. It stays valid when devices are reset.
class NPUStream {
 public:
  // Throws unless it is a stream of an NPU that exists.
  explicit NPUStream(Stream stream);

  operator Stream() const { return stream_; }
  Device device() const { return stream_.device; }
  DeviceIndex device_index() const { return stream_.device.index(); }
  int64_t id() const { return stream_.id; }

  // CANN's stream, for use in a ContextScope of the same device.
  StreamHandle handle() const;

  bool query() const;  // Whether all its work is done.
  void synchronize() const;
  // Holds back later work on this stream until the work now on `producer` is done.
  void wait_stream(NPUStream producer) const;

  friend bool operator==(const NPUStream&, const NPUStream&) = default;

 private:
  Stream stream_;
};

NPUStream default_stream(DeviceIndex index = current_device());
// Hands out the pool's streams in turn, so callers may come to share one.
NPUStream stream_from_pool(DeviceIndex index = current_device());

// Per thread and device. Setting it does not change the current device.
NPUStream current_stream(DeviceIndex index = current_device());
void set_current_stream(NPUStream stream) noexcept;

}  // namespace oarlock::npu
