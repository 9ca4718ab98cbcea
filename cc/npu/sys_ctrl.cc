#include "cc/npu/sys_ctrl.h"

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "cc/npu/adapter/driver.h"
#include "cc/npu/adapter/loader.h"
#include "cc/npu/functions.h"
#include "cc/npu/internal.h"

namespace oarlock::npu {
namespace {

enum class Phase { kNotStarted, kRunning, kClosed, kFinalized, kBadFork };

struct Control {
  std::mutex starting;
  std::recursive_mutex finalizing;  // A hook may call finalize.
  std::shared_mutex in_use;
  std::mutex hooks_mutex;
  std::multimap<int, std::function<void()>> hooks;
  bool owns_cann = false;
  bool finalize_began = false;
};

// Never destroyed, like all state in this library: tensors may outlive static objects.
Control& control() {
  static auto* const instance = new Control;
  return *instance;
}

constinit std::atomic<Phase> phase = Phase::kNotStarted;
constinit std::atomic<bool> start_in_progress = false;
constinit thread_local int scope_depth = 0;

void mark_forked_child() {
  if (phase == Phase::kRunning || start_in_progress) phase = Phase::kBadFork;
}

void start() {
  device_count_ensure_non_zero();
  internal::settle_device_count();
  static const int fork_handler = pthread_atfork(nullptr, nullptr, &mark_forked_child);
  OARLOCK_CHECK(fork_handler == 0, MemoryError, "cannot register the NPU's fork handler");
  const std::lock_guard lock(control().starting);
  if (phase != Phase::kNotStarted) return;
  start_in_progress = true;
  internal::FirstError error;
  error.attempt([] {
    control().owns_cann = driver::initialize();
    // Added after CANN has started, so that it runs before CANN's own static destructors.
    std::atexit(&SysCtrl::finalize_at_exit);
    phase = Phase::kRunning;
  });
  start_in_progress = false;
  error.rethrow();
}

void check_running() {
  const Phase now = phase;
  OARLOCK_CHECK(now != Phase::kBadFork, Error,
                "the NPU cannot be used in a process forked from one that had initialised it; "
                "start workers with the 'spawn' method, or fork before the first use of the NPU");
  OARLOCK_CHECK(now == Phase::kRunning, Error, "the NPU runtime has been finalised");
}

std::function<void()> take_next_hook() {
  const std::lock_guard lock(control().hooks_mutex);
  auto& hooks = control().hooks;
  return hooks.empty() ? nullptr : std::move(hooks.extract(hooks.begin()).mapped());
}

}  // namespace

void SysCtrl::initialize() {
  if (phase == Phase::kNotStarted) start();
  check_running();
}

void SysCtrl::finalize() {
  if (phase == Phase::kNotStarted || phase == Phase::kBadFork) return;
  OARLOCK_CHECK(scope_depth == 0, Error, "the NPU cannot be finalised during a call to it");
  const std::lock_guard lock(control().finalizing);
  if (std::exchange(control().finalize_began, true)) return;
  internal::FirstError errors;
  while (const auto hook = take_next_hook()) errors.attempt(hook);
  phase = Phase::kClosed;
  const internal::ExclusiveScope exclusive;
  internal::close_used_devices(errors);
  if (control().owns_cann) errors.attempt(driver::finalize);
  errors.rethrow();
  phase = Phase::kFinalized;
}

void SysCtrl::finalize_at_exit() noexcept {
  try {
    finalize();
  } catch (const std::exception& error) {
    // Not a warning: by now its handler's interpreter may be gone.
    std::fprintf(stderr, "oarlock: while closing the NPU: %s\n", error.what());
  }
}

bool SysCtrl::is_initialized() noexcept { return phase == Phase::kRunning; }
bool SysCtrl::is_finalized() noexcept { return phase == Phase::kFinalized; }
bool SysCtrl::is_in_bad_fork() noexcept { return phase == Phase::kBadFork; }

void SysCtrl::add_release_hook(std::function<void()> hook, int priority) {
  OARLOCK_CHECK(hook, ValueError, "the release hook is empty");
  if (phase != Phase::kNotStarted) check_running();
  const std::lock_guard lock(control().hooks_mutex);
  control().hooks.emplace(priority, std::move(hook));
}

RuntimeScope::RuntimeScope() {
  if (scope_depth == 0) {
    SysCtrl::initialize();
    std::shared_lock lock(control().in_use);
    check_running();  // Again: finalize may have had the lock in between.
    lock.release();
  }
  ++scope_depth;
}

RuntimeScope::~RuntimeScope() {
  if (--scope_depth > 0) return;
  internal::keep_exit_handler_first();
  control().in_use.unlock_shared();
}

// Handlers run in the reverse of the order in which they were added, and finalising again is free.
void internal::keep_exit_handler_first() noexcept {
  if (loader::take_operator_search() && SysCtrl::is_initialized())
    std::atexit(&SysCtrl::finalize_at_exit);
}

internal::ExclusiveScope::ExclusiveScope() {
  OARLOCK_CHECK(scope_depth == 0, Error, "devices cannot be reset during a call to one");
  control().in_use.lock();
  ++scope_depth;
}

internal::ExclusiveScope::~ExclusiveScope() {
  --scope_depth;
  control().in_use.unlock();
}

}  // namespace oarlock::npu
