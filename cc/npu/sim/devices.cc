// Initialisation, devices, contexts, error messages and versions.

#include <cstring>
#include <utility>

#include "cc/npu/sim/machine.h"

using namespace npu_sim;

namespace {

constexpr char kVersion[] = "9.1.0";

Handle create_context(int32_t device) {
  ++device_at(device).contexts_created;
  const Handle handle = new_handle();
  Context& context = machine().contexts[handle];
  context.device = device;
  context.default_stream = std::make_shared<Stream>();
  context.default_stream->context = handle;
  return handle;
}

void drain_context(Handle context) {
  machine().contexts.at(context).default_stream->drain();
  for (auto& [handle, stream] : machine().streams) {
    if (stream->context == context) stream->drain();
  }
}

void destroy_context(Handle context) {
  drain_context(context);
  std::erase_if(machine().streams, [&](const auto& s) { return s.second->context == context; });
  machine().contexts.erase(context);
}

void close_device(Device& device) {
  destroy_context(std::exchange(device.default_context, nullptr));
  device.references = 0;
  device.enabled_peers = 0;
}

void finalize() {
  machine().init_count = 0;
  for (Device& device : machine().devices) {
    if (device.default_context != nullptr) close_device(device);
  }
}

void synchronize_device() {
  Context& context = current_context();
  ++machine().host_waits;
  drain_context(thread_context());
  for (auto& [handle, stream] : machine().streams) {
    if (stream->context == thread_context() && stream->fault != 0) stream->report_fault();
  }
  context.default_stream->report_fault();
}

template <typename T>
T& output(T* pointer) {
  require(pointer != nullptr, kInvalidParam, "null output pointer");
  return *pointer;
}

const char* chip_name() {
  require(machine().chip_name != nullptr, kNoDevice,
          "OARLOCK_NPU_SIMULATOR_CHIP must be 910B, 910, 310P or 950");
  return machine().chip_name;
}

Context& context_or_plain_refusal() {
  if (!machine().contexts.contains(thread_context())) {
    throw Refusal{kContextNull, "this thread has no context", false};
  }
  return current_context();
}

}  // namespace

extern "C" {

int aclInit(const char*) {
  return call(__func__, [] {
    if (machine().init_count++ > 0) throw Refusal{kRepeatInitialize, "already initialised", false};
  });
}

int aclFinalize() {
  return call(__func__, [] {
    require(machine().init_count > 0, kRepeatFinalize, "not initialised");
    finalize();
  });
}

int aclrtGetDeviceCount(uint32_t* count) {
  return call(__func__, [&] {
    chip_name();
    if (machine().devices.empty()) throw Refusal{kNoDevice, "no device is visible", false};
    output(count) = machine().devices.size();
  });
}

int aclrtSetDevice(int32_t index) {
  return call(__func__, [&] {
    require(machine().init_count > 0, kUninitialized, "aclInit has not been called");
    Device& device = device_at(index);
    if (device.references++ == 0) device.default_context = create_context(index);
    thread_context() = device.default_context;
  });
}

int aclrtGetDevice(int32_t* index) {
  return call(__func__, [&] { output(index) = context_or_plain_refusal().device; });
}

int aclrtResetDevice(int32_t index) {
  return call(__func__, [&] {
    Device& device = device_at(index);
    require(device.references > 0, kContextRelease, "no reference to this device is held");
    if (--device.references == 0) close_device(device);
  });
}

int aclrtResetDeviceForce(int32_t index) {
  return call(__func__, [&] {
    require(device_at(index).references > 0, kContextRelease, "the device is not open");
    close_device(device_at(index));
  });
}

int aclrtSynchronizeDevice() {
  return call(__func__, [] { synchronize_device(); });
}

int aclrtCreateContext(Handle* context, int32_t device) {
  return call(__func__, [&] {
    require(machine().init_count > 0, kUninitialized, "aclInit has not been called");
    Handle& created = output(context);
    thread_context() = created = create_context(device);
  });
}

int aclrtDestroyContext(Handle context) {
  return call(__func__, [&] {
    const auto found = machine().contexts.find(context);
    require(found != machine().contexts.end() &&
                device_at(found->second.device).default_context != context,
            kContextNull, "not a live explicit context");
    destroy_context(context);
  });
}

int aclrtSetCurrentContext(Handle context) {
  return call(__func__, [&] {
    require(context != nullptr, kInvalidParam, "null context");
    require(machine().contexts.contains(context), kContextNull, "unknown or destroyed context");
    thread_context() = context;
  });
}

int aclrtGetCurrentContext(Handle* context) {
  return call(__func__, [&] {
    context_or_plain_refusal();
    output(context) = thread_context();
  });
}

int aclrtDeviceEnablePeerAccess(int32_t peer, uint32_t flags) {
  return call(__func__, [&] {
    const int self = current_context().device;
    require(flags == 0, kFeatureUnsupported, "flags must be 0");
    require(peer != self, kInvalidParam, "a device is not its own peer");
    device_at(peer);
    require(peer / 2 == self / 2, kRtFeatureNotSupported, "these devices are not linked");
    device_at(self).enabled_peers |= uint64_t{1} << peer;
  });
}

int aclrtDeviceDisablePeerAccess(int32_t peer) {
  return call(__func__, [&] {
    device_at(peer);
    device_at(current_context().device).enabled_peers &= ~(uint64_t{1} << peer);
  });
}

}  // extern "C"

// Devices are linked in pairs (0 and 1, 2 and 3), so that both ways of copying get exercised.
NPU_SIM_OPTIONAL(int, aclrtDeviceCanAccessPeer, (int32_t* can, int32_t device, int32_t peer)) {
  return call("aclrtDeviceCanAccessPeer", [&] {
    device_at(device);
    device_at(peer);
    require(device != peer, kInvalidParam, "a device is not its own peer");
    output(can) = device / 2 == peer / 2;
  });
}

NPU_SIM_OPTIONAL(int, aclFinalizeReference, (uint64_t* remaining)) {
  return call("aclFinalizeReference", [&] {
    require(machine().init_count > 0, kRepeatFinalize, "not initialised");
    if (--machine().init_count == 0) finalize();
    if (remaining != nullptr) *remaining = machine().init_count;
  });
}

NPU_SIM_OPTIONAL(int, aclrtSynchronizeDeviceWithTimeout, (int32_t)) {
  return call("aclrtSynchronizeDeviceWithTimeout", [] { synchronize_device(); });
}

NPU_SIM_OPTIONAL(int, aclrtGetPrimaryCtxState, (int32_t device, uint32_t* flags, int32_t* active)) {
  return call("aclrtGetPrimaryCtxState", [&] {
    require(flags == nullptr, kInvalidParam, "flags must be null");
    output(active) = device_at(device).default_context != nullptr;
  });
}

NPU_SIM_OPTIONAL(const char*, aclrtGetSocName, ()) {
  const char* name = nullptr;
  call("aclrtGetSocName", [&] { name = chip_name(); });
  return name;
}

// These two are the driver's, in libascend_hal.so, which ignores ASCEND_RT_VISIBLE_DEVICES.
NPU_SIM_OPTIONAL(int, drvGetDevNum, (uint32_t* count)) {
  return call("drvGetDevNum", [&] {
    chip_name();
    output(count) = machine().installed;
  });
}

NPU_SIM_OPTIONAL(int, halGetSocVersion, (uint32_t, char* name, uint32_t size)) {
  return call("halGetSocVersion", [&] {
    require(std::strlen(chip_name()) < size, kInvalidParam, "no room for the name");
    std::strcpy(&output(name), chip_name());
  });
}

// The three error queries are neither counted nor failed: they only follow another call's failure.
NPU_SIM_OPTIONAL(const char*, aclGetRecentErrMsg, ()) {
  thread_local char taken[256];
  locked([] {
    taken[thread_message().copy(taken, sizeof taken - 1)] = '\0';
    thread_message().clear();
  });
  return taken[0] == '\0' ? nullptr : taken;
}

NPU_SIM_OPTIONAL(int, aclrtGetLastError, (int)) { return std::exchange(thread_last_error(), 0); }

NPU_SIM_OPTIONAL(int, aclrtPeekAtLastError, (int)) { return thread_last_error(); }

NPU_SIM_OPTIONAL(int, aclsysGetVersionStr, (char* package, char* version)) {
  return call("aclsysGetVersionStr", [&] {
    require(package != nullptr && std::strcmp(package, "runtime") == 0, kInvalidParam,
            "no such package");
    std::strncpy(&output(version), kVersion, 128);
  });
}

NPU_SIM_OPTIONAL(int, aclsysGetCANNVersion, (int package, char* fields)) {
  return call("aclsysGetCANNVersion", [&] {
    require(package >= 0 && package <= 7, kInvalidParam, "no such package");
    std::strncpy(&output(fields), kVersion, 128 + 4 * 64 + 128);
  });
}
