// The one way into the simulator, which takes its lock, counts calls and injects failures, and the
// controls by which a test steers that.

#include "cc/npu/sim/control.h"

#include <cstdlib>
#include <mutex>
#include <string_view>

#include "cc/npu/sim/machine.h"

namespace npu_sim {
namespace {

struct Harness {
  std::mutex mutex;
  std::map<std::string_view, int64_t> calls;
  int64_t all_calls = 0;
  std::string fail_function;
  int64_t fail_countdown = 0;
  int fail_code = 0;
  const char* failed_function = "";
};

// Never destroyed: callers may arrive during exit.
Harness& harness() {
  static auto* instance = new Harness;
  return *instance;
}

void inject_failure(const char* name) {
  Harness& h = harness();
  if (h.fail_countdown <= 0 || (h.fail_function != "*" && h.fail_function != name)) return;
  if (--h.fail_countdown > 0) return;
  h.failed_function = name;
  throw Refusal{h.fail_code, "injected failure", false};
}

}  // namespace

int call_erased(const char* name, void (*run)(const void*), const void* body) {
  Harness& h = harness();
  const std::lock_guard lock(h.mutex);
  ++h.calls[name];
  ++h.all_calls;
  try {
    inject_failure(name);
    // The driver's own functions, and those that read CANN's version, need no runtime.
    const std::string_view function = name;
    if (function.starts_with("acl") && !function.starts_with("aclsys")) start_runtime();
    run(body);
    return 0;
  } catch (const Refusal& refusal) {
    machine().rejections += refusal.misuse;
    thread_message() = "simulator: " + std::string(name) + ": " + refusal.message;
    return thread_last_error() = refusal.code;
  } catch (const std::bad_alloc&) {
    thread_message() = "simulator: the host is out of memory";
    return thread_last_error() = kMemoryAllocation;
  }
}

void locked(const std::function<void()>& body) {
  const std::lock_guard lock(harness().mutex);
  body();
}

bool is_hidden(const char* name, bool missing_in_older_cann) {
  const char* hidden = std::getenv("OARLOCK_NPU_SIMULATOR_HIDE");
  if (hidden == nullptr) return false;
  const std::string list = std::string(",").append(hidden).append(",");
  return list.find(std::string(",").append(name).append(",")) != std::string::npos ||
         (missing_in_older_cann && list.find(",optional,") != std::string::npos);
}

}  // namespace npu_sim

using npu_sim::harness;
using npu_sim::machine;

const char* oarlockSimVersion() { return "1"; }

int64_t oarlockSimCalls(const char* function) {
  const std::lock_guard lock(harness().mutex);
  if (std::string_view(function) == "*") return harness().all_calls;
  const auto found = harness().calls.find(function);
  return found == harness().calls.end() ? 0 : found->second;
}

void oarlockSimFail(const char* function, int64_t nth, int32_t code) {
  const std::lock_guard lock(harness().mutex);
  harness().fail_function = function;
  harness().fail_countdown = nth;
  harness().fail_code = code;
  harness().failed_function = "";
}

const char* oarlockSimFailedFunction() {
  const std::lock_guard lock(harness().mutex);
  return harness().failed_function;
}

void oarlockSimFaultNextTask(int32_t code) {
  const std::lock_guard lock(harness().mutex);
  machine().next_task_fault = code;
}

int64_t oarlockSimCount(const char* what) {
  const std::lock_guard lock(harness().mutex);
  const std::string_view name = what;
  const npu_sim::Machine& m = machine();
  if (name == "allocations") return std::ssize(m.allocations);
  if (name == "host_allocations") return std::ssize(m.host_allocations);
  if (name == "streams") return std::ssize(m.streams);
  if (name == "events") return std::ssize(m.events);
  if (name == "descriptors") return m.descriptors;
  if (name == "executors") return m.executors;
  if (name == "init_count") return m.init_count;
  if (name == "rejections") return m.rejections;
  if (name == "host_waits") return m.host_waits;
  if (name == "copies_to_device") return m.copies_to_device;
  if (name == "copies_to_host") return m.copies_to_host;
  if (name != "device_references") return -1;
  int64_t references = 0;
  for (const auto& device : m.devices) references += device.references;
  return references;
}

int64_t oarlockSimContextsCreated(int32_t device) {
  const std::lock_guard lock(harness().mutex);
  const auto& devices = machine().devices;
  return device >= 0 && device < std::ssize(devices) ? devices[device].contexts_created : -1;
}

void oarlockSimSetCapacity(uint64_t bytes) {
  const std::lock_guard lock(harness().mutex);
  machine().capacity = bytes;
}
