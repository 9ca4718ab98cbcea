#include "cc/npu/sim/machine.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace npu_sim {
namespace {

constexpr size_t kQueueDepth = 1024;
constexpr long kMostDevices = 64;

struct Model {
  std::string_view setting;
  Chip chip;
  const char* name;
};

constexpr Model kModels[] = {
    {"910B", Chip::k910B, "Ascend910B4 (simulated)"},
    {"910", Chip::k910, "Ascend910A (simulated)"},
    {"310P", Chip::k310P, "Ascend310P3 (simulated)"},
    {"950", Chip::k950, "Ascend950PR (simulated)"},
};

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
  auto* built = new Machine;
  built->installed = std::clamp(requested ? std::atol(requested) : 1, 1L, kMostDevices);
  built->devices.resize(built->installed);
  const char* chip = std::getenv("OARLOCK_NPU_SIMULATOR_CHIP");
  for (const Model& model : kModels) {
    if (model.setting != (chip && *chip ? chip : "910B")) continue;
    built->chip = model.chip;
    built->chip_name = model.name;
  }
  return built;
}

}  // namespace

void refuse(int code, const char* message) { throw Refusal{code, message}; }

Machine& machine() {
  static Machine* instance = build_machine();
  return *instance;
}

void start_runtime() {
  Machine& m = machine();
  if (m.started_in_process == 0) {
    m.started_in_process = getpid();
    const char* visible = std::getenv("ASCEND_RT_VISIBLE_DEVICES");
    if (visible != nullptr) m.devices.resize(count_visible(visible, m.installed));
  }
  require(m.started_in_process == getpid(), kDeviceSetup, "the runtime started before a fork");
}

Handle new_handle() {
  static uintptr_t last = uintptr_t{1} << 61 | kFaultingBit;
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
      machine().rejections += refusal.misuse;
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

}  // namespace npu_sim
