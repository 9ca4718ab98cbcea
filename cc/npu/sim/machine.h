#pragma once

// The simulated machine. It includes nothing else of oarlock's and restates CANN's constants, so
// that a mistake in the adapter is not repeated here.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace npu_sim {

enum Code : int {
  kHcclParameter = 1,
  kHcclPointer = 2,
  kHcclNotSupported = 5,
  kHcclSyscall = 8,
  kHcclTimeout = 9,
  kHcclConnect = 11,
  kHcclRuntime = 15,
  kHcclAgain = 20,
  kInvalidParam = 100000,
  kUninitialized = 100001,
  kRepeatInitialize = 100002,
  kRepeatFinalize = 100037,
  kRtParamInvalid = 107000,
  kInvalidDeviceId = 107001,
  kContextNull = 107002,
  kStreamContext = 107003,
  kTimestampInvalid = 107006,
  kInvalidHandle = 107017,
  kOpNullptr = 161001,
  kOpParamInvalid = 161002,
  kFeatureUnsupported = 200006,
  kRtFeatureNotSupported = 207000,
  kMemoryAllocation = 207001,
  kNoDevice = 207004,
  kNoEventResource = 207007,
  kNoStreamResource = 207008,
  kOpRuntimeError = 361001,
  kInternalError = 507000,
  kEventNotComplete = 507006,
  kContextRelease = 507007,
  kDeviceSetup = 507033,
  kVectorCoreException = 507035,
  kDeviceMemoryError = 507053,
  kOpInnerNullptr = 561103,
};

// Thrown inside the simulator; `call` turns it into a code and the thread's recent message.
struct Refusal {
  int code;
  std::string message;
  bool misuse = true;  // False for answers that a correct caller also gets.
};

[[noreturn]] void refuse(int code, const char* message);

inline void require(bool condition, int code, const char* message) {
  if (!condition) refuse(code, message);
}

// Contexts, streams, events and descriptors are numbers that are never reused, so a stale one is
// always recognised.
using Handle = void*;

// Work is queued and runs only when something waits for it. That is the latest moment a real device
// could choose, so a missing wait gives a wrong result every time instead of now and then.
struct Stream {
  Handle context = nullptr;
  std::deque<std::function<void()>> queue;
  uint64_t queued = 0;
  uint64_t finished = 0;
  int fault = 0;
  std::string fault_message;
  bool failure_mode_set = false;
  bool stop_on_failure = false;

  void enqueue(std::function<void()> task);
  void run_until(uint64_t mark);
  void drain() { run_until(queued); }
  void report_fault();
};

struct Context {
  int device = 0;
  std::shared_ptr<Stream> default_stream;
  int stopped_by = 0;
};

struct EventRecord {
  std::shared_ptr<Stream> stream;
  uint64_t mark = 0;
  double milliseconds = 0;

  bool complete() const { return stream->finished >= mark; }
};

struct Event {
  int device = 0;
  uint32_t flags = 0;
  bool reusable = false;
  std::shared_ptr<EventRecord> record;
};

struct Device {
  Handle default_context = nullptr;
  int64_t references = 0;
  int64_t contexts_created = 0;
  size_t bytes_used = 0;
  uint64_t enabled_peers = 0;
};

struct Allocation {
  int device = 0;
  size_t size = 0;
  size_t charged = 0;
  std::unique_ptr<std::byte[]> bytes;
};

// k910B stands for all of the A2 and A3 series.
enum class Chip { k910B, k910, k310P, k950 };

struct Machine {
  Chip chip = Chip::k910B;
  const char* chip_name = nullptr;  // Null if the environment names no chip that is simulated.
  long installed = 0;
  std::vector<Device> devices;  // The visible ones.
  size_t capacity = size_t{8} << 30;
  int64_t init_count = 0;
  int started_in_process = 0;
  std::map<Handle, Context> contexts;
  std::map<Handle, std::shared_ptr<Stream>> streams;
  std::map<Handle, Event> events;
  std::map<uintptr_t, Allocation> allocations;
  std::map<uintptr_t, size_t> host_allocations;
  int64_t descriptors = 0;
  int64_t executors = 0;
  int64_t rejections = 0;
  int64_t host_waits = 0;
  int64_t copies_to_device = 0;
  int64_t copies_to_host = 0;
  int next_task_fault = 0;
};

// All of these but `call` and `is_hidden` are for use inside `call`, which holds the lock.
Machine& machine();
// The runtime starts with its first call, and only then reads which devices are visible.
void start_runtime();
inline bool chip_is(Chip chip) { return machine().chip == chip; }
inline bool is_older_chip() { return chip_is(Chip::k910) || chip_is(Chip::k310P); }
Handle new_handle();
Handle& thread_context();
std::string& thread_message();
int& thread_last_error();
Context& current_context();
Device& device_at(int32_t index);
// Null names the current context's default stream.
std::shared_ptr<Stream> any_stream(Handle stream);
std::shared_ptr<Stream> stream_of_current_context(Handle stream);

// The host faults if it dereferences an address with this bit. The bit is below the top byte, which
// Arm ignores.
inline constexpr uintptr_t kFaultingBit = uintptr_t{1} << 55;
inline constexpr uintptr_t kFirstDeviceAddress = uintptr_t{1} << 62 | kFaultingBit;
inline bool is_device_address(const void* address) {
  return reinterpret_cast<uintptr_t>(address) >= kFirstDeviceAddress;
}
struct DeviceBytes {
  std::byte* data;
  int device;
};
// Refuses with `code` unless the whole range lies in one live allocation.
DeviceBytes resolve(const void* address, size_t size, int code);

// Counts a call of `name`, fails it if a test asked for that, and otherwise runs `body`.
int call_erased(const char* name, void (*run)(const void*), const void* body);

template <typename Body>
int call(const char* name, const Body& body) {
  return call_erased(
      name, [](const void* erased) { (*static_cast<const Body*>(erased))(); }, &body);
}

// Runs `body` under the lock without counting it as a call.
void locked(const std::function<void()>& body);

// Whether OARLOCK_NPU_SIMULATOR_HIDE removes this symbol.
bool is_hidden(const char* name, bool missing_in_older_cann);

}  // namespace npu_sim

// Exports `implementation` as an indirect function whose resolver may answer null, so that dlsym
// finds nothing, just as in a CANN release that lacks the symbol.
#define NPU_SIM_EXPORT_HIDABLE(name, implementation, missing_in_older_cann)              \
  extern "C" {                                                                           \
  static decltype(&implementation) resolve_##name() {                                    \
    return npu_sim::is_hidden(#name, missing_in_older_cann) ? nullptr : &implementation; \
  }                                                                                      \
  decltype(implementation) name __attribute__((ifunc("resolve_" #name)));                \
  }

// Begins the definition of a runtime function that an older CANN lacks.
#define NPU_SIM_OPTIONAL(Result, name, parameters) \
  static Result name##_body parameters;            \
  NPU_SIM_EXPORT_HIDABLE(name, name##_body, true)  \
  static Result name##_body parameters
