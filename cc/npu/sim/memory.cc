// Device and pinned host memory, copies and fills.

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "cc/npu/sim/machine.h"

using namespace npu_sim;

namespace {

enum CopyKind { kHostToHost, kHostToDevice, kDeviceToHost, kDeviceToDevice, kInferred };

// Fresh memory reads as NaN or -1. Filling only the start keeps a huge allocation cheap.
constexpr int kPoison = 0xff;
constexpr size_t kPoisonedBytes = size_t{32} << 20;

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

void allocate(void** address, size_t size, int policy, size_t padding) {
  static uintptr_t next_address = kFirstDeviceAddress;
  const int index = current_context().device;
  require(address != nullptr && size > 0, kInvalidParam, "null pointer or size 0");
  require(policy >= 0 && policy <= 6, kInvalidParam, "unknown policy");
  Device& device = device_at(index);
  const size_t charged = round_up(size, 32) + padding;
  if (size > machine().capacity || device.bytes_used + charged > machine().capacity) {
    throw Refusal{kMemoryAllocation, "the device is out of memory", false};
  }
  auto bytes = std::make_unique_for_overwrite<std::byte[]>(size);
  std::memset(bytes.get(), kPoison, std::min(size, kPoisonedBytes));
  // Addresses are never reused, and have only the 64-byte alignment that CANN promises.
  const uintptr_t start = next_address + 64;
  next_address += round_up(charged, 4096) + 4096;
  machine().allocations[start] = {index, size, charged, std::move(bytes)};
  device.bytes_used += charged;
  *address = reinterpret_cast<void*>(start);
}

bool is_pinned(const void* address, size_t size) {
  const auto start = reinterpret_cast<uintptr_t>(address);
  auto found = machine().host_allocations.upper_bound(start);
  if (found == machine().host_allocations.begin()) return false;
  --found;
  return start + size <= found->first + found->second;
}

// One end of a copy or fill. It is looked up again when queued work runs, by which time the caller
// may have freed it.
struct Buffer {
  const void* address;
  size_t size;
  bool on_device = is_device_address(address);
  bool pinned = !on_device && is_pinned(address, size);

  int device() const { return resolve(address, size, kRtParamInvalid).device; }
  bool pageable() const { return !on_device && !pinned; }

  void* bytes() const {
    if (on_device) return resolve(address, size, kDeviceMemoryError).data;
    require(!pinned || is_pinned(address, size), kDeviceMemoryError, "pinned memory was freed");
    return const_cast<void*>(address);
  }
};

void check_copy(const Buffer& to, size_t capacity, const Buffer& from, int kind) {
  require(to.address != nullptr && from.address != nullptr, kInvalidParam, "null pointer");
  require(to.size <= capacity, kRtParamInvalid, "count exceeds destMax");
  const int actual = from.on_device ? (to.on_device ? kDeviceToDevice : kDeviceToHost)
                                    : (to.on_device ? kHostToDevice : kHostToHost);
  require(kind == actual || kind == kInferred, kRtParamInvalid, "kind does not fit the pointers");
  const int self = current_context().device;
  const int target = to.on_device ? to.device() : self;
  const int source = from.on_device ? from.device() : self;
  if (target == self && source == self) return;
  require(actual == kDeviceToDevice && (target == self || source == self), kRtParamInvalid,
          "memory of a device other than the current one");
  const int peer = target == self ? source : target;
  require(device_at(self).enabled_peers >> peer & 1, kRtParamInvalid, "peer access is off");
}

void count_copy(const Buffer& to, const Buffer& from) {
  machine().copies_to_device += to.on_device && !from.on_device;
  machine().copies_to_host += from.on_device && !to.on_device;
}

void check_fill(const Buffer& to, size_t capacity) {
  require(to.address != nullptr, kInvalidParam, "null pointer");
  require(to.size <= capacity, kRtParamInvalid, "count exceeds maxCount");
  require(to.on_device ? to.device() == current_context().device : to.pinned, kRtParamInvalid,
          "neither memory of the current device nor pinned");
}

}  // namespace

NPU_SIM_OPTIONAL(int, aclrtMallocAlign32, (void** address, size_t size, int policy)) {
  return call("aclrtMallocAlign32", [&] { allocate(address, size, policy, 0); });
}

extern "C" {

int aclrtMalloc(void** address, size_t size, int policy) {
  return call(__func__, [&] { allocate(address, size, policy, 32); });
}

int aclrtFree(void* address) {
  return call(__func__, [&] {
    require(address != nullptr, kInvalidParam, "null pointer");
    const auto found = machine().allocations.find(reinterpret_cast<uintptr_t>(address));
    require(found != machine().allocations.end(), kRtParamInvalid, "not a live allocation");
    Device& device = device_at(found->second.device);
    require(device.contexts_created > 0 && machine().init_count > 0, kUninitialized, "finalised");
    device.bytes_used -= found->second.charged;
    machine().allocations.erase(found);
  });
}

int aclrtMallocHost(void** address, size_t size) {
  return call(__func__, [&] {
    current_context();
    require(address != nullptr && size > 0, kInvalidParam, "null pointer or size 0");
    if (posix_memalign(address, 64, size) != 0) throw std::bad_alloc();
    std::memset(*address, kPoison, size);
    machine().host_allocations[reinterpret_cast<uintptr_t>(*address)] = size;
  });
}

int aclrtFreeHost(void* address) {
  return call(__func__, [&] {
    require(address != nullptr, kInvalidParam, "null pointer");
    require(machine().host_allocations.erase(reinterpret_cast<uintptr_t>(address)) == 1,
            kRtParamInvalid, "not a live pinned allocation");
    std::free(address);
  });
}

int aclrtMemcpy(void* target, size_t capacity, const void* source, size_t count, int kind) {
  return call(__func__, [&] {
    current_context();
    if (count == 0) return;
    const Buffer to{target, count}, from{source, count};
    check_copy(to, capacity, from, kind);
    count_copy(to, from);
    std::memmove(to.bytes(), from.bytes(), count);
  });
}

int aclrtMemcpyAsync(void* target, size_t capacity, const void* source, size_t count, int kind,
                     Handle handle) {
  return call(__func__, [&] {
    const auto stream = stream_of_current_context(handle);
    if (count == 0) return;
    const Buffer to{target, count}, from{source, count};
    check_copy(to, capacity, from, kind);
    require(to.on_device || from.on_device, kRtFeatureNotSupported, "host to host");
    stream->enqueue([=] { std::memmove(to.bytes(), from.bytes(), count); });
    count_copy(to, from);
    if (to.pageable() || from.pageable()) {
      ++machine().host_waits;
      stream->drain();
      stream->report_fault();
    }
  });
}

int aclrtMemset(void* target, size_t capacity, int32_t value, size_t count) {
  return call(__func__, [&] {
    current_context();
    if (count == 0) return;
    const Buffer to{target, count};
    check_fill(to, capacity);
    std::memset(to.bytes(), value, count);
  });
}

int aclrtMemsetAsync(void* target, size_t capacity, int32_t value, size_t count, Handle handle) {
  return call(__func__, [&] {
    const auto stream = stream_of_current_context(handle);
    if (count == 0) return;
    const Buffer to{target, count};
    check_fill(to, capacity);
    stream->enqueue([=] { std::memset(to.bytes(), value, count); });
  });
}

int aclrtGetMemInfo(int attribute, size_t* free, size_t* total) {
  return call(__func__, [&] {
    const Device& device = device_at(current_context().device);
    require(free != nullptr && total != nullptr, kInvalidParam, "null output pointer");
    require(attribute == 0 || attribute == 1, kInvalidParam, "unknown memory attribute");
    *total = machine().capacity;
    *free = *total - std::min(*total, device.bytes_used);
  });
}

}  // extern "C"
