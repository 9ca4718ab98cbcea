// Streams and events.

#include <chrono>

#include "cc/npu/sim/machine.h"

using namespace npu_sim;

namespace {

constexpr uint32_t kEventSync = 0x1;
constexpr uint32_t kEventProgress = 0x2;
constexpr uint32_t kEventTimeLine = 0x8;

// The smallest limits of any model.
constexpr int kMostStreams = 512;
constexpr int kMostOlderEvents = 1023;

void create_stream(Handle* handle) {
  current_context();
  require(handle != nullptr, kInvalidParam, "null output pointer");
  int count = 1;
  for (const auto& [_, stream] : machine().streams) count += stream->context == thread_context();
  require(count < kMostStreams, kNoStreamResource, "too many streams");
  auto stream = std::make_shared<Stream>();
  stream->context = thread_context();
  machine().streams[*handle = new_handle()] = std::move(stream);
}

void destroy_stream(Handle handle, bool wait) {
  require(handle != nullptr, kInvalidParam, "null stream");
  const auto stream = stream_of_current_context(handle);
  if (wait) stream->drain();
  stream->queue.clear();
  stream->finished = stream->queued;
  machine().streams.erase(handle);
}

void synchronize_stream(Handle handle) {
  const auto stream = any_stream(handle);
  ++machine().host_waits;
  stream->drain();
  stream->report_fault();
}

// Each poll that finds work pending lets one task run, so that a polling loop ends.
bool poll(Stream& stream, uint64_t mark) {
  if (stream.finished >= mark) return true;
  stream.run_until(stream.finished + 1);
  return false;
}

void create_event(Handle* handle, uint32_t flags, bool reusable) {
  const int device = current_context().device;
  require(handle != nullptr, kInvalidParam, "null output pointer");
  if (!reusable) {
    int count = 0;
    for (const auto& [_, event] : machine().events) {
      count += !event.reusable && event.device == device;
    }
    require(count < kMostOlderEvents, kNoEventResource, "too many events");
  }
  machine().events[*handle = new_handle()] = {device, flags, reusable, nullptr};
}

Event& event_at(Handle handle) {
  const auto found = machine().events.find(handle);
  require(found != machine().events.end(), kInvalidHandle, "unknown or destroyed event");
  return found->second;
}

Event& event_of_current_device(Handle handle) {
  Event& event = event_at(handle);
  require(event.device == current_context().device, kStreamContext, "event of another device");
  return event;
}

bool query_event(const Event& event) {
  return event.record ? poll(*event.record->stream, event.record->mark) : event.reusable;
}

double now_in_milliseconds() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(now).count();
}

}  // namespace

NPU_SIM_OPTIONAL(int, aclrtCreateStreamWithConfig, (Handle * stream, uint32_t, uint32_t flags)) {
  return call("aclrtCreateStreamWithConfig", [&] {
    require(flags <= 0x3, kInvalidParam, "unknown stream flags");
    create_stream(stream);
  });
}

NPU_SIM_OPTIONAL(int, aclrtDestroyStreamForce, (Handle stream)) {
  return call("aclrtDestroyStreamForce", [&] { destroy_stream(stream, false); });
}

NPU_SIM_OPTIONAL(int, aclrtSynchronizeStreamWithTimeout, (Handle stream, int32_t timeout)) {
  return call("aclrtSynchronizeStreamWithTimeout", [&] {
    require(timeout >= -1, kRtParamInvalid, "bad timeout");
    synchronize_stream(stream);
  });
}

NPU_SIM_OPTIONAL(int, aclrtStreamQuery, (Handle handle, int* status)) {
  return call("aclrtStreamQuery", [&] {
    const auto stream = any_stream(handle);
    require(status != nullptr, kInvalidParam, "null output pointer");
    *status = poll(*stream, stream->queued) ? 0 : 1;
  });
}

NPU_SIM_OPTIONAL(int, aclrtSetStreamFailureMode, (Handle handle, uint64_t mode)) {
  return call("aclrtSetStreamFailureMode", [&] {
    const auto stream = stream_of_current_context(handle);
    require(mode <= 1 && !stream->failure_mode_set, kRtParamInvalid, "bad or repeated mode");
    stream->failure_mode_set = true;
    stream->stop_on_failure = mode == 1;
  });
}

NPU_SIM_OPTIONAL(int, aclrtCreateEventWithFlag, (Handle * event, uint32_t flags)) {
  return call("aclrtCreateEventWithFlag", [&] { create_event(event, flags, false); });
}

NPU_SIM_OPTIONAL(int, aclrtCreateEventExWithFlag, (Handle * event, uint32_t flags)) {
  return call("aclrtCreateEventExWithFlag", [&] { create_event(event, flags, true); });
}

NPU_SIM_OPTIONAL(int, aclrtQueryEventStatus, (Handle event, int* status)) {
  return call("aclrtQueryEventStatus", [&] {
    require(status != nullptr, kInvalidParam, "null output pointer");
    *status = query_event(event_at(event)) ? 1 : 0;
  });
}

extern "C" {

int aclrtCreateStream(Handle* stream) {
  return call(__func__, [&] { create_stream(stream); });
}

int aclrtDestroyStream(Handle stream) {
  return call(__func__, [&] { destroy_stream(stream, true); });
}

int aclrtSynchronizeStream(Handle stream) {
  return call(__func__, [&] { synchronize_stream(stream); });
}

int aclrtCreateEvent(Handle* event) {
  return call(__func__,
              [&] { create_event(event, kEventSync | kEventProgress | kEventTimeLine, false); });
}

int aclrtDestroyEvent(Handle handle) {
  return call(__func__, [&] {
    // Callers of the older kind wait before destroying, so the simulator insists on it.
    const Event& event = event_at(handle);
    require(event.reusable || !event.record || event.record->complete(), kEventNotComplete,
            "an event of the older kind is still pending");
    machine().events.erase(handle);
  });
}

int aclrtRecordEvent(Handle handle, Handle stream_handle) {
  return call(__func__, [&] {
    const auto stream = stream_of_current_context(stream_handle);
    Event& event = event_of_current_device(handle);
    require(event.reusable || !event.record, kRtFeatureNotSupported,
            "an event of the older kind was recorded again without a reset");
    const auto record = std::make_shared<EventRecord>();
    stream->enqueue([record] { record->milliseconds = now_in_milliseconds(); });
    record->stream = stream;
    record->mark = stream->queued;
    event.record = record;
  });
}

int aclrtResetEvent(Handle handle, Handle stream) {
  return call(__func__, [&] {
    stream_of_current_context(stream);
    Event& event = event_of_current_device(handle);
    require(!event.reusable && (event.flags & kEventSync), kRtFeatureNotSupported,
            "this kind of event cannot be reset");
    event.record.reset();
  });
}

int aclrtStreamWaitEvent(Handle stream_handle, Handle handle) {
  return call(__func__, [&] {
    const auto stream = stream_of_current_context(stream_handle);
    const Event& event = event_of_current_device(handle);
    require(event.flags & kEventSync, kRtFeatureNotSupported, "the event lacks ACL_EVENT_SYNC");
    require(event.reusable || event.record, kRtParamInvalid, "this wait would never end");
    if (const auto record = event.record) {
      stream->enqueue([record] { record->stream->run_until(record->mark); });
    }
  });
}

int aclrtQueryEvent(Handle handle, int* status) {
  return call(__func__, [&] {
    const Event& event = event_at(handle);
    require(status != nullptr, kInvalidParam, "null output pointer");
    require(!event.reusable, kRtFeatureNotSupported, "not for events of the Ex kind");
    *status = query_event(event) ? 0 : 1;
  });
}

int aclrtSynchronizeEvent(Handle handle) {
  return call(__func__, [&] {
    if (const auto record = event_at(handle).record) {
      ++machine().host_waits;
      record->stream->run_until(record->mark);
      record->stream->report_fault();
    }
  });
}

int aclrtEventElapsedTime(float* milliseconds, Handle start_handle, Handle end_handle) {
  return call(__func__, [&] {
    const Event& start = event_at(start_handle);
    const Event& end = event_at(end_handle);
    require(milliseconds != nullptr, kInvalidParam, "null output pointer");
    require(start.record && end.record, kInternalError, "an event was never recorded");
    require(start.record->stream == end.record->stream, kRtParamInvalid, "different streams");
    require((start.flags & end.flags & kEventTimeLine) && start.record->complete() &&
                end.record->complete(),
            kTimestampInvalid, "an event has no timestamp");
    *milliseconds = static_cast<float>(end.record->milliseconds - start.record->milliseconds);
  });
}

}  // extern "C"
