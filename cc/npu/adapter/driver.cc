#include "cc/npu/adapter/driver.h"

#include <charconv>
#include <cstdlib>
#include <cstring>

#include "cc/npu/adapter/codes.h"
#include "cc/npu/adapter/errors.h"
#include "cc/npu/adapter/loader.h"

#define CALL(name, ...) check_call(#name, cann().name(__VA_ARGS__))

// False if the function is missing, or is there but answers that this driver cannot do it.
#define CALL_IF_SUPPORTED(name, ...) (cann().name && supported(#name, cann().name(__VA_ARGS__)))

namespace oarlock::npu::driver {
namespace {

constexpr int32_t kNoTimeout = -1;

const abi::Runtime& cann() { return loader::runtime(); }

// Returns false for the code `expected`, and discards its message so that no later error shows it.
bool succeeded(const char* call, int result, int expected) {
  if (result != expected) {
    check_call(call, result);
    return true;
  }
  last_failure(call, result);
  return false;
}

bool supported(const char* call, int result) {
  return succeeded(call, result, code::kRtFeatureNotSupport);
}

std::string text_of(const char (&version)[abi::kVersionSize]) {
  return std::string(version, strnlen(version, abi::kVersionSize));
}

// The runtime reads up to the first entry that is no device, and takes none unless they ascend.
int count_visible(const char* list, int installed) {
  const char* const end = list + std::strlen(list);
  for (int count = 0, previous = -1;; ++count) {
    int id = -1;
    const char* next = std::from_chars(list, end, id).ptr;
    if (id < 0 || id >= installed || (next != end && *next != ',')) return count;
    if (id <= previous) return 0;
    previous = id;
    list = next == end ? end : next + 1;
  }
}

}  // namespace

std::optional<int> expected_device_count() {
  uint32_t installed = 0;
  if (!cann().drvGetDevNum || cann().drvGetDevNum(&installed) != 0 || installed == 0) return {};
  const char* visible = std::getenv("ASCEND_RT_VISIBLE_DEVICES");
  return visible ? count_visible(visible, installed) : static_cast<int>(installed);
}

int device_count() {
  uint32_t count = 0;
  CALL(aclrtGetDeviceCount, &count);
  return static_cast<int>(count);
}

std::string chip_name() {
  char known[abi::kVersionSize] = {};
  if (cann().halGetSocVersion && cann().halGetSocVersion(0, known, sizeof known) == 0 && *known) {
    return text_of(known);
  }
  const char* name = cann().aclrtGetSocName ? cann().aclrtGetSocName() : nullptr;
  return name ? name : "";
}

std::string version() {
  char package[] = "runtime";
  abi::PackageVersion found{};
  const bool known =
      (cann().aclsysGetVersionStr && cann().aclsysGetVersionStr(package, found.version) == 0) ||
      (cann().aclsysGetCANNVersion && cann().aclsysGetCANNVersion(abi::kCannPackage, &found) == 0);
  return known ? text_of(found.version) : "";
}

bool initialize() { return succeeded("aclInit", cann().aclInit(nullptr), code::kRepeatInitialize); }

void finalize() {
  // The counted form leaves CANN running for a user who came after us. Either may find that such a
  // user has finalised it already.
  if (cann().aclFinalizeReference) {
    succeeded("aclFinalizeReference", cann().aclFinalizeReference(nullptr), code::kRepeatFinalize);
  } else {
    succeeded("aclFinalize", cann().aclFinalize(), code::kRepeatFinalize);
  }
}

ContextHandle open_device(DeviceIndex device) {
  CALL(aclrtSetDevice, device);
  abi::Handle context = nullptr;
  try {
    CALL(aclrtGetCurrentContext, &context);
  } catch (const DriverFailure&) {
    cann().aclrtResetDevice(device);
    throw;
  }
  return static_cast<ContextHandle>(context);
}

void close_device(DeviceIndex device) { CALL(aclrtResetDevice, device); }

bool is_device_open(DeviceIndex device) {
  int32_t active = 0;
  return CALL_IF_SUPPORTED(aclrtGetPrimaryCtxState, device, nullptr, &active) && active != 0;
}

ContextHandle current_context() {
  abi::Handle context = nullptr;
  const int result = cann().aclrtGetCurrentContext(&context);
  if (!succeeded("aclrtGetCurrentContext", result, code::kRtContextNull)) return nullptr;
  return static_cast<ContextHandle>(context);
}

void set_context(ContextHandle context) { CALL(aclrtSetCurrentContext, context); }

void synchronize_device() {
  if (!CALL_IF_SUPPORTED(aclrtSynchronizeDeviceWithTimeout, kNoTimeout)) {
    CALL(aclrtSynchronizeDevice);
  }
}

bool can_access_peer(DeviceIndex device, DeviceIndex peer) {
  int32_t can = 0;
  return CALL_IF_SUPPORTED(aclrtDeviceCanAccessPeer, &can, device, peer) && can != 0;
}

void enable_peer_access(DeviceIndex peer) { CALL(aclrtDeviceEnablePeerAccess, peer, 0); }

StreamHandle create_stream() {
  abi::Handle stream = nullptr;
  if (!CALL_IF_SUPPORTED(aclrtCreateStreamWithConfig, &stream, 0,
                         abi::kStreamFastLaunch | abi::kStreamFastSync)) {
    CALL(aclrtCreateStream, &stream);
  }
  try {
    // By default a stream carries on after a fault, and later work would compute with garbage.
    static_cast<void>(CALL_IF_SUPPORTED(aclrtSetStreamFailureMode, stream, abi::kStopOnFailure));
  } catch (const DriverFailure&) {
    cann().aclrtDestroyStream(stream);
    throw;
  }
  return static_cast<StreamHandle>(stream);
}

void destroy_stream(StreamHandle stream) {
  if (!CALL_IF_SUPPORTED(aclrtDestroyStreamForce, stream)) CALL(aclrtDestroyStream, stream);
}

void synchronize_stream(StreamHandle stream) {
  if (!CALL_IF_SUPPORTED(aclrtSynchronizeStreamWithTimeout, stream, kNoTimeout)) {
    CALL(aclrtSynchronizeStream, stream);
  }
}

bool query_stream(StreamHandle stream) {
  abi::StreamStatus status{};
  if (CALL_IF_SUPPORTED(aclrtStreamQuery, stream, &status)) return status == abi::kStreamComplete;
  synchronize_stream(stream);
  return true;
}

void wait_event(StreamHandle stream, EventHandle event) {
  CALL(aclrtStreamWaitEvent, stream, event);
}

// The older query refuses reusable events, so they are of use only with the newer one.
bool events_are_reusable() {
  return cann().aclrtCreateEventExWithFlag && cann().aclrtQueryEventStatus;
}

EventHandle create_event(bool timing) {
  const uint32_t flags = abi::kEventSync | (timing ? abi::kEventTimeLine : 0);
  abi::Handle event = nullptr;
  if (events_are_reusable()) {
    CALL(aclrtCreateEventExWithFlag, &event, flags);
  } else if (!CALL_IF_SUPPORTED(aclrtCreateEventWithFlag, &event, flags | abi::kEventProgress)) {
    CALL(aclrtCreateEvent, &event);
  }
  return static_cast<EventHandle>(event);
}

void destroy_event(EventHandle event) { CALL(aclrtDestroyEvent, event); }
void record_event(EventHandle event, StreamHandle stream) { CALL(aclrtRecordEvent, event, stream); }

bool query_event(EventHandle event) {
  if (cann().aclrtQueryEventStatus) {
    abi::RecordedStatus status{};
    CALL(aclrtQueryEventStatus, event, &status);
    return status == abi::kRecordComplete;
  }
  abi::EventStatus status{};
  CALL(aclrtQueryEvent, event, &status);
  return status == abi::kEventComplete;
}

void synchronize_event(EventHandle event) { CALL(aclrtSynchronizeEvent, event); }

float elapsed_milliseconds(EventHandle start, EventHandle end) {
  float milliseconds = 0;
  CALL(aclrtEventElapsedTime, &milliseconds, start, end);
  return milliseconds;
}

void* allocate(size_t bytes) {
  void* memory = nullptr;
  if (!CALL_IF_SUPPORTED(aclrtMallocAlign32, &memory, bytes, abi::kHugePagesFirst)) {
    CALL(aclrtMalloc, &memory, bytes, abi::kHugePagesFirst);
  }
  return memory;
}

MemoryInfo memory_info() {
  MemoryInfo info;
  CALL(aclrtGetMemInfo, abi::kHbm, &info.free, &info.total);
  return info;
}

void release(void* memory) { CALL(aclrtFree, memory); }

void copy_to_host(void* host, const void* source, size_t bytes) {
  CALL(aclrtMemcpy, host, bytes, source, bytes, abi::kDeviceToHost);
}

void copy_from_host(void* target, const void* host, size_t bytes) {
  CALL(aclrtMemcpy, target, bytes, host, bytes, abi::kHostToDevice);
}

void copy_between_devices(void* target, const void* source, size_t bytes) {
  CALL(aclrtMemcpy, target, bytes, source, bytes, abi::kDeviceToDevice);
}

void queue_copy(void* target, const void* source, size_t bytes, StreamHandle stream) {
  CALL(aclrtMemcpyAsync, target, bytes, source, bytes, abi::kDeviceToDevice, stream);
}

}  // namespace oarlock::npu::driver
