// The life of the NPU runtime in this process. All of it is safe to call from any thread.
#pragma once

#include <functional>

namespace oarlock::npu {

class SysCtrl {
 public:
  SysCtrl() = delete;

  // Whatever needs a device calls this, so programs rarely do. After a failure it may be called
  // again. It throws after `finalize`, and in a child forked from a process that had initialised.
  static void initialize();

  // Runs the release hooks, waits for all work and gives everything back to CANN, for good. It runs
  // at exit, does nothing unless initialised, and finishes before it throws the first error it met.
  // Tensors that are still alive can afterwards only be destroyed.
  static void finalize();
  // The same, but it prints the error. For a host, such as Python, that has an exit of its own.
  static void finalize_at_exit() noexcept;

  // Whether `initialize` has succeeded and `finalize` has not begun to release the devices.
  static bool is_initialized() noexcept;
  // Whether `finalize` has run to its end with no error.
  static bool is_finalized() noexcept;
  static bool is_in_bad_fork() noexcept;

  // Hooks run once, while devices still work: lower priorities first, and equal ones in the order
  // in which they were added.
  static void add_release_hook(std::function<void()> hook, int priority = 0);
};

// Initialises the runtime and keeps it from being finalised or reset during the scope, which nests.
// Do not warn or take the GIL inside one.
class RuntimeScope {
 public:
  RuntimeScope();
  RuntimeScope(const RuntimeScope&) = delete;
  RuntimeScope& operator=(const RuntimeScope&) = delete;
  ~RuntimeScope();
};

}  // namespace oarlock::npu
