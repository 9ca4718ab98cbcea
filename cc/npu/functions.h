// NPUFunctions: counting, choosing, waiting for and resetting devices.
//
// A device is "used" once it has a context, which costs memory on it. Setting a device or giving it
// work uses it. Asking about one, waiting for one and leaving a guard never do.
#pragma once

#include <string>
#include <vector>

#include "cc/core/device.h"
#include "cc/npu/adapter/driver.h"
#include "cc/npu/adapter/errors.h"
#include "cc/npu/sys_ctrl.h"

namespace oarlock::npu {

inline constexpr int kMaxDevices = 64;

DeviceType device_type();
inline Device device(DeviceIndex index) { return Device(device_type(), index); }
// The index of an NPU device, or the current one if it has none. Throws for another type.
DeviceIndex index_of(Device device);

// These load CANN but do not start it, so a process may still fork or set
// ASCEND_RT_VISIBLE_DEVICES after them. The exception is a driver too old to answer by itself.
int device_count() noexcept;         // 0 without a driver.
int device_count_ensure_non_zero();  // Throws, and says why there is none.
void check_device(DeviceIndex index);
bool is_simulated() noexcept;
std::string device_name(DeviceIndex index);

struct DriverInfo {
  bool found = false;
  bool simulated = false;
  std::string library;
  std::string version;
  std::vector<std::string> searched;
  std::string problem;                 // Why there is no device, if there is none.
  std::string operator_problems = {};  // Why ops would fall back or fail, if that is known.
};
DriverInfo driver_info();

// Each thread starts on device 0. Asking makes no driver call.
DeviceIndex current_device() noexcept;
void set_device(DeviceIndex index);
// Returns the previous device. It makes no driver call if that is the same one.
DeviceIndex exchange_device(DeviceIndex index);
// For leaving a scope: always makes `index` current, and never creates a context. If the driver
// fails, this thread's next call that needs a device throws that failure.
void restore_device(DeviceIndex index) noexcept;

void device_synchronize(DeviceIndex index = current_device());
MemoryInfo mem_get_info(DeviceIndex index = current_device());

std::vector<DeviceIndex> used_devices();
ContextHandle device_context(DeviceIndex index);  // Throws unless the device is used.
void synchronize_used_devices();
// Gives back every context, with its streams, events and cached memory; the devices can be used
// again afterwards. Throws, having changed nothing, while a tensor is alive on one.
void reset_used_devices();

// The same calls, returning CANN's code (see adapter/codes.h) in place of throwing.
namespace raw {
int get_device_count(int* count) noexcept;
int get_device(DeviceIndex* index) noexcept;
int set_device(DeviceIndex index) noexcept;
int device_synchronize(DeviceIndex index) noexcept;
int synchronize_used_devices() noexcept;
int reset_used_devices() noexcept;
}  // namespace raw

// What happens, in the whole process, when the host is made to wait for a device.
enum class SyncDebugMode { kOff, kWarn, kError };
void set_sync_debug_mode(SyncDebugMode mode) noexcept;
SyncDebugMode sync_debug_mode() noexcept;
void note_synchronization(const char* action);

// Binds this thread to a device's context, for driver calls. It checks the binding with CANN, and
// afterwards puts back one that belongs to another device or another user of CANN. The current
// device does not change.
class ContextScope {
 public:
  explicit ContextScope(DeviceIndex index);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  RuntimeScope runtime_;
  ContextHandle restore_ = nullptr;
  int outer_device_;
};

}  // namespace oarlock::npu
