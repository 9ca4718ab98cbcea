#include "cc/npu/functions.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "cc/core/warnings.h"
#include "cc/npu/adapter/codes.h"
#include "cc/npu/adapter/loader.h"
#include "cc/npu/caching_allocator.h"
#include "cc/npu/internal.h"
#include "cc/npu/later_checks.h"

namespace oarlock::npu {
namespace {

constexpr int kNoDevice = -1;

// No destructors, since exit handlers use devices after thread-local objects have ended.
struct ThreadState {
  DeviceIndex device;
  int scope_device = kNoDevice;   // That of the innermost ContextScope.
  ContextHandle bound = nullptr;  // What oarlock last left this thread bound to.
  const char* deferred_call = nullptr;
  const char* deferred_code_name = nullptr;
  int deferred_code = 0;
};

constinit thread_local ThreadState this_thread;
constinit std::atomic<int> known_device_count = 0;
constinit std::atomic<ContextHandle> contexts[kMaxDevices] = {};
constinit std::mutex opening;
constinit std::atomic<SyncDebugMode> debug_mode = SyncDebugMode::kOff;

// Holds one reference to each device, however many threads use it.
void bind_to(DeviceIndex index) {
  if (!contexts[index]) {
    const std::lock_guard lock(opening);
    if (!contexts[index]) {
      contexts[index] = driver::open_device(index);
      return;
    }
  }
  driver::set_context(contexts[index]);
}

// Runs a destructor's driver calls. A failure is kept to be thrown later, as a device's would be.
template <class Calls>
void deferring_failure(const Calls& calls) noexcept {
  try {
    calls();
  } catch (const DriverFailure& failure) {
    this_thread.deferred_call = failure.call;
    this_thread.deferred_code = failure.code;
    this_thread.deferred_code_name = failure.code_name;
  } catch (const std::exception&) {
    // The runtime was finalised meanwhile, so there is nothing to go back to.
  }
}

void throw_deferred_failure() {
  if (const char* call = std::exchange(this_thread.deferred_call, nullptr)) [[unlikely]] {
    throw_driver_error({call, this_thread.deferred_code, this_thread.deferred_code_name, ""},
                       "That was earlier, when this thread went back to its previous device");
  }
}

template <class Call>
int code_of(const Call& call) noexcept {
  try {
    call();
    return code::kSuccess;
  } catch (const DriverFailure& failure) {
    return failure.code;
  } catch (const IndexError&) {
    return code::kRtInvalidDeviceId;
  } catch (const std::exception&) {
    if (device_count() == 0) return code::kRtNoDevice;
    return SysCtrl::is_initialized() ? code::kFailure : code::kUninitialize;
  }
}

}  // namespace

DeviceIndex index_of(Device device) {
  OARLOCK_CHECK(device.type() == device_type(), ValueError, "expected an NPU device, got ", device);
  return device.has_index() ? device.index() : current_device();
}

int device_count() noexcept {
  try {
    return device_count_ensure_non_zero();
  } catch (const std::exception&) {
    return 0;
  }
}

int device_count_ensure_non_zero() {
  if (const int count = known_device_count) return count;
  const std::optional<int> expected = driver::expected_device_count();
  if (!expected) return internal::settle_device_count();
  OARLOCK_CHECK(*expected > 0, Error, "no NPU is available: ASCEND_RT_VISIBLE_DEVICES must list ",
                "the ids of devices in ascending order");
  return std::min(*expected, kMaxDevices);
}

int internal::settle_device_count() {
  if (const int count = known_device_count) return count;
  const int count = std::min(driver::device_count(), kMaxDevices);
  OARLOCK_CHECK(count > 0, Error, "no NPU is available: CANN reports no device");
  return known_device_count = count;
}

void check_device(DeviceIndex index) {
  const int count = device_count_ensure_non_zero();
  OARLOCK_CHECK(index < count, IndexError, "npu:", index, " is out of range: the device count is ",
                count);
}

bool is_simulated() noexcept { return device_count() > 0 && loader::search().simulated; }

std::string device_name(DeviceIndex index) {
  check_device(index);
  // CANN only describes device 0, and a machine's devices are all of one model.
  const std::string name = driver::chip_name();
  return name.empty() ? "Ascend NPU" : name;
}

DriverInfo driver_info() {
  loader::Search search = loader::search();
  DriverInfo info{search.found, search.simulated,           std::move(search.library),
                  "",           std::move(search.searched), std::move(search.problem)};
  if (!info.found) return info;
  info.version = driver::version();
  info.operator_problems = loader::operator_problems();
  internal::keep_exit_handler_first();
  try {
    device_count_ensure_non_zero();
  } catch (const Error& error) {
    info.problem = error.what();
  }
  return info;
}

DeviceIndex current_device() noexcept { return this_thread.device; }

void set_device(DeviceIndex index) {
  check_device(index);
  const RuntimeScope runtime;
  OARLOCK_CHECK(this_thread.scope_device == kNoDevice, Error,
                "the device cannot be changed inside a ContextScope");
  throw_deferred_failure();
  bind_to(index);
  this_thread.bound = contexts[index];
  this_thread.device = index;
}

DeviceIndex exchange_device(DeviceIndex index) {
  const DeviceIndex previous = current_device();
  if (index != previous) set_device(index);
  return previous;
}

void restore_device(DeviceIndex index) noexcept {
  if (index >= kMaxDevices || std::exchange(this_thread.device, index) == index) return;
  if (!SysCtrl::is_initialized()) return;
  deferring_failure([&] {
    const RuntimeScope runtime;
    // A context that another user of CANN made is there already, and they expect to be back in it.
    if (!contexts[index] && !driver::is_device_open(index)) return;
    bind_to(index);
    this_thread.bound = contexts[index];
  });
}

void device_synchronize(DeviceIndex index) {
  check_device(index);
  note_synchronization("synchronising a device");
  throw_deferred_failure();
  if (!contexts[index]) return;
  const ContextScope context(index);
  driver::synchronize_device();
  finish_checks(index);
}

MemoryInfo mem_get_info(DeviceIndex index) {
  const ContextScope context(index);
  return driver::memory_info();
}

std::vector<DeviceIndex> used_devices() {
  std::vector<DeviceIndex> used;
  for (int index = 0; index < kMaxDevices; ++index) {
    if (contexts[index]) used.push_back(index);
  }
  return used;
}

ContextHandle device_context(DeviceIndex index) {
  check_device(index);
  const ContextHandle context = contexts[index];
  OARLOCK_CHECK(context, Error, "npu:", index, " has not been used, so it has no context");
  return context;
}

void synchronize_used_devices() {
  for (const DeviceIndex index : used_devices()) device_synchronize(index);
}

void reset_used_devices() {
  if (used_devices().empty()) return;
  SysCtrl::initialize();  // Throws in a forked child, before any lock is taken.
  for (const DeviceIndex index : used_devices()) drop_checks(index);
  const internal::ExclusiveScope exclusive;
  for (const DeviceIndex index : used_devices()) {
    const int64_t alive = memory_stats(index).allocations.current;
    OARLOCK_CHECK(alive == 0, Error, "npu:", index, " cannot be reset while ", alive,
                  " allocations are alive on it");
  }
  internal::FirstError errors;
  internal::close_used_devices(errors);
  errors.rethrow();
}

void internal::close_used_devices(FirstError& errors) {
  errors.attempt(throw_deferred_failure);
  for (const DeviceIndex index : used_devices()) {
    {
      std::unique_ptr<ContextScope> context;
      errors.attempt([&] {
        context = std::make_unique<ContextScope>(index);
        driver::synchronize_device();
      });
      release_memory(index, errors);
      release_events(index, errors);
      release_streams(index, errors);
      forget_peers(index);
    }
    contexts[index] = nullptr;
    errors.attempt([&] { driver::close_device(index); });
  }
}

int raw::get_device_count(int* count) noexcept {
  if (!count) return code::kInvalidParam;
  *count = 0;
  return code_of([&] { *count = device_count_ensure_non_zero(); });
}

int raw::get_device(DeviceIndex* index) noexcept {
  if (!index) return code::kInvalidParam;
  return code_of([&] { check_device(*index = current_device()); });
}

int raw::set_device(DeviceIndex index) noexcept {
  return code_of([&] { npu::set_device(index); });
}

int raw::device_synchronize(DeviceIndex index) noexcept {
  return code_of([&] { npu::device_synchronize(index); });
}

int raw::synchronize_used_devices() noexcept { return code_of(npu::synchronize_used_devices); }
int raw::reset_used_devices() noexcept { return code_of(npu::reset_used_devices); }

void set_sync_debug_mode(SyncDebugMode mode) noexcept { debug_mode = mode; }
SyncDebugMode sync_debug_mode() noexcept { return debug_mode; }

void note_synchronization(const char* action) {
  const SyncDebugMode mode = debug_mode;
  if (mode == SyncDebugMode::kOff) return;
  const std::string message = join_message({action, " makes the host wait for the NPU"});
  OARLOCK_CHECK(mode == SyncDebugMode::kWarn, Error, message, ", and the sync debug mode is error");
  warn(message);
}

ContextScope::ContextScope(DeviceIndex index) : outer_device_(this_thread.scope_device) {
  if (outer_device_ == index) return;
  check_device(index);
  throw_deferred_failure();
  const ContextHandle previous = driver::current_context();
  if (!previous || previous != contexts[index]) {
    bind_to(index);
    // Staying bound saves the next scope a switch, and disturbs nobody in these two cases.
    const bool ours_to_replace =
        outer_device_ == kNoDevice && index == this_thread.device && previous == this_thread.bound;
    if (!previous || ours_to_replace) {
      this_thread.bound = contexts[index];
    } else {
      restore_ = previous;
    }
  }
  this_thread.scope_device = index;
}

ContextScope::~ContextScope() {
  this_thread.scope_device = outer_device_;
  if (restore_) deferring_failure([&] { driver::set_context(restore_); });
}

}  // namespace oarlock::npu
