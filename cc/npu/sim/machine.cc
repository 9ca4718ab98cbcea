#include "cc/npu/sim/machine.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <utility>

#include "cc/npu/sim/control.h"

namespace npu_sim {
namespace {

constexpr size_t kQueueDepth = 1024;
constexpr long kMostDevices = 64;

struct Harness {
  std::mutex mutex;
  std::map<std::string_view, int64_t> calls;
  int64_t all_calls = 0;
  int64_t rejections = 0;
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

// Reading stops at the first entry that is no device; ids that do not ascend leave none visible.
long count_visible(const char* list, long installed) {
  long count = 0;
  for (long previous = -1;;) {
    char* end = nullptr;
    const long id = std::strtol(list, &end, 10);
    if (end == list || id < 0 || id >= installed || (*end != ',' && *end != '\0')) return count;
    if (id <= previous) return 0;
    previous = id;
    ++count;
    if (*end == '\0') return count;
    list = end + 1;
  }
}

Machine* build_machine() {
  const char* requested = std::getenv("OARLOCK_NPU_SIMULATOR");
  long count = std::clamp(requested ? std::atol(requested) : 1, 1L, kMostDevices);
  if (const char* visible = std::getenv("ASCEND_RT_VISIBLE_DEVICES")) {
    count = count_visible(visible, count);
  }
  auto* built = new Machine;
  built->devices.resize(count);
  return built;
}

void inject_failure(const char* name) {
  Harness& h = harness();
  if (h.fail_countdown <= 0 || (h.fail_function != "*" && h.fail_function != name)) return;
  if (--h.fail_countdown > 0) return;
  h.failed_function = name;
  throw Refusal{h.fail_code, "injected failure", false};
}

}  // namespace

void refuse(int code, const char* message) { throw Refusal{code, message}; }

Machine& machine() {
  static Machine* instance = build_machine();
  return *instance;
}

Handle new_handle() {
  static uintptr_t last = uintptr_t{1} << 61;
  return reinterpret_cast<Handle>(last += 16);
}

Handle& thread_context() {
  thread_local Handle context = nullptr;
  return context;
}

std::string& thread_message() {
  // Owned by a list that is never destroyed, since exit handlers run after thread-local
  // destructors.
  static auto* messages = new std::deque<std::string>;
  thread_local std::string* message = &messages->emplace_back();
  return *message;
}

int& thread_last_error() {
  thread_local int code = 0;
  return code;
}

Context& current_context() {
  const auto found = machine().contexts.find(thread_context());
  require(found != machine().contexts.end(), kContextNull, "this thread has no context");
  return found->second;
}

Device& device_at(int32_t index) {
  require(index >= 0 && index < std::ssize(machine().devices), kInvalidDeviceId, "no such device");
  return machine().devices[index];
}

std::shared_ptr<Stream> any_stream(Handle stream) {
  if (stream == nullptr) return current_context().default_stream;
  current_context();
  const auto found = machine().streams.find(stream);
  require(found != machine().streams.end(), kInvalidHandle, "unknown or destroyed stream");
  return found->second;
}

std::shared_ptr<Stream> stream_of_current_context(Handle stream) {
  auto found = any_stream(stream);
  require(found->context == thread_context(), kStreamContext, "stream of another context");
  return found;
}

void Stream::enqueue(std::function<void()> task) {
  if (const int code = machine().contexts.at(context).stopped_by) {
    throw Refusal{code, "the context stopped after a device fault", false};
  }
  if (queue.size() >= kQueueDepth) run_until(finished + 1);
  queue.push_back(std::move(task));
  ++queued;
}

void Stream::run_until(uint64_t mark) {
  while (finished < mark && !queue.empty()) {
    const std::function<void()> task = std::move(queue.front());
    queue.pop_front();
    Context& owner = machine().contexts.at(context);
    try {
      if (const int code = std::exchange(machine().next_task_fault, 0)) {
        throw Refusal{code, "injected device fault", false};
      }
      if (owner.stopped_by == 0) task();
    } catch (const Refusal& refusal) {
      harness().rejections += refusal.misuse;
      fault = refusal.code;
      fault_message = refusal.message;
      if (stop_on_failure) owner.stopped_by = fault;
    }
    ++finished;
  }
}

void Stream::report_fault() {
  const auto owner = machine().contexts.find(context);
  if (owner != machine().contexts.end() && owner->second.stopped_by != 0) {
    throw Refusal{owner->second.stopped_by, "stopped after a device fault " + fault_message, false};
  }
  if (fault != 0) throw Refusal{std::exchange(fault, 0), fault_message, false};
}

DeviceBytes resolve(const void* address, size_t size, int code) {
  const auto start = reinterpret_cast<uintptr_t>(address);
  auto found = machine().allocations.upper_bound(start);
  require(found != machine().allocations.begin(), code, "not live device memory");
  const auto& [base, allocation] = *--found;
  const size_t offset = start - base;
  require(offset < allocation.size, code, "not live device memory");
  require(size <= allocation.size - offset, code, "past the end of a device allocation");
  return {allocation.bytes.get() + offset, allocation.device};
}

int call_erased(const char* name, void (*run)(const void*), const void* body) {
  Harness& h = harness();
  const std::lock_guard lock(h.mutex);
  ++h.calls[name];
  ++h.all_calls;
  try {
    inject_failure(name);
    const int process = machine().init_process;
    require(process == 0 || process == getpid(), kDeviceSetup, "initialised before a fork");
    run(body);
    return 0;
  } catch (const Refusal& refusal) {
    h.rejections += refusal.misuse;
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
  if (name == "rejections") return harness().rejections;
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
