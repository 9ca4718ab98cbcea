#include "cc/npu/stream.h"

#include <atomic>
#include <mutex>

#include "cc/npu/event.h"
#include "cc/npu/internal.h"

namespace oarlock::npu {
namespace {

// Id 0 is the default stream. It is one of our own, not the context's, which other users share.
struct DeviceStreams {
  std::atomic<StreamHandle> handles[1 + kStreamPoolSize] = {};
  std::atomic<uint32_t> handed_out = 0;
};

constinit DeviceStreams streams[kMaxDevices];
constinit std::mutex creating;
constinit thread_local uint8_t current_ids[kMaxDevices] = {};

std::atomic<StreamHandle>& slot_of(NPUStream stream) {
  return streams[stream.device_index()].handles[stream.id()];
}

}  // namespace

NPUStream::NPUStream(Stream stream) : stream_{npu::device(index_of(stream.device)), stream.id} {
  check_device(device_index());
  OARLOCK_CHECK(id() >= 0 && id() <= kStreamPoolSize, ValueError, device(), " has no stream ",
                id());
}

StreamHandle NPUStream::handle() const {
  std::atomic<StreamHandle>& slot = slot_of(*this);
  if (!slot) {
    const ContextScope context(device_index());
    const std::lock_guard lock(creating);
    if (!slot) slot = driver::create_stream();
  }
  return slot;
}

bool NPUStream::query() const {
  if (!slot_of(*this)) return true;
  const ContextScope context(device_index());
  return driver::query_stream(handle());
}

void NPUStream::synchronize() const {
  note_synchronization("synchronising a stream");
  if (!slot_of(*this)) return;
  const ContextScope context(device_index());
  driver::synchronize_stream(handle());
}

void NPUStream::wait_stream(NPUStream producer) const {
  if (producer != *this && slot_of(producer)) StreamMark(producer, false).block(*this);
}

NPUStream default_stream(DeviceIndex index) { return NPUStream({device(index), 0}); }

NPUStream stream_from_pool(DeviceIndex index) {
  check_device(index);
  return NPUStream({device(index), 1 + streams[index].handed_out++ % kStreamPoolSize});
}

NPUStream current_stream(DeviceIndex index) {
  check_device(index);
  return NPUStream({device(index), current_ids[index]});
}

void set_current_stream(NPUStream stream) noexcept {
  current_ids[stream.device_index()] = static_cast<uint8_t>(stream.id());
}

void internal::release_streams(DeviceIndex device, FirstError& errors) {
  for (std::atomic<StreamHandle>& slot : streams[device].handles) {
    if (const StreamHandle handle = slot.exchange(nullptr)) {
      errors.attempt([&] { driver::destroy_stream(handle); });
    }
  }
}

}  // namespace oarlock::npu
