// CANN's runtime, the same on every release. Each function throws on failure (see errors.h).
// Those below `set_context` need the calling thread to be bound to the right context.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "cc/core/device.h"

namespace oarlock::npu {

// Distinct types for what CANN passes as void*.
using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;

struct MemoryInfo {
  size_t free = 0;
  size_t total = 0;
};

}  // namespace oarlock::npu

namespace oarlock::npu::driver {

// These need no initialisation. The strings are empty if CANN does not tell.
std::string version();
// Starts the runtime, which reads ASCEND_RT_VISIBLE_DEVICES once and may not survive a fork.
int device_count();
// What that would give now, without starting the runtime. Nothing if the driver cannot tell.
std::optional<int> expected_device_count();
// Starts the runtime only if the driver cannot tell.
std::string chip_name();

// Returns false if another user of CANN came first, who then also finalises it.
bool initialize();
void finalize();

// Takes one reference to the device's default context, and binds this thread to it.
ContextHandle open_device(DeviceIndex device);
void close_device(DeviceIndex device);
// Whether anyone in the process holds the device open. False if CANN cannot tell.
bool is_device_open(DeviceIndex device);
ContextHandle current_context();  // Null if the thread has none.
void set_context(ContextHandle context);

void synchronize_device();
bool can_access_peer(DeviceIndex device, DeviceIndex peer);
void enable_peer_access(DeviceIndex peer);

StreamHandle create_stream();
void destroy_stream(StreamHandle stream);  // Its work must be done, or be given up.
void synchronize_stream(StreamHandle stream);
bool query_stream(StreamHandle stream);  // Waits, where CANN has no such query.
void wait_event(StreamHandle stream, EventHandle event);

// If false, an event is recorded once only, and must be complete before it is destroyed.
bool events_are_reusable();
EventHandle create_event(bool timing);
void destroy_event(EventHandle event);
void record_event(EventHandle event, StreamHandle stream);
bool query_event(EventHandle event);
void synchronize_event(EventHandle event);
float elapsed_milliseconds(EventHandle start, EventHandle end);

void* allocate(size_t bytes);
MemoryInfo memory_info();
// These four do not wait for queued work.
void release(void* memory);
void copy_to_host(void* host, const void* source, size_t bytes);
void copy_from_host(void* target, const void* host, size_t bytes);
void copy_between_devices(void* target, const void* source, size_t bytes);
void queue_copy(void* target, const void* source, size_t bytes, StreamHandle stream);

}  // namespace oarlock::npu::driver
