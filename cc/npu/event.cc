#include "cc/npu/event.h"

#include <atomic>
#include <utility>
#include <vector>

#include "cc/npu/internal.h"

namespace oarlock::npu {
namespace {

// Events that cannot be reused are scarce, but destroying one means waiting for it. So the oldest
// goes only when this many have been given back, by when it is most likely complete.
constexpr size_t kMostSpentEvents = 64;

struct EventPool {
  EventHandle take(bool timing) {
    const std::lock_guard lock(mutex);
    std::vector<EventHandle>& spare = given_back[timing];
    if (driver::events_are_reusable() && !spare.empty()) {
      const EventHandle event = spare.back();
      spare.pop_back();
      return event;
    }
    while (spare.size() >= kMostSpentEvents) {
      driver::synchronize_event(spare.front());
      driver::destroy_event(spare.front());
      std::erase(all, spare.front());
      spare.erase(spare.begin());
    }
    // Room first, so that neither keeping the event nor giving it back can fail.
    if (all.size() == all.capacity()) all.reserve(2 * all.size() + 1);
    spare.reserve(all.capacity());
    return all.emplace_back(driver::create_event(timing));
  }

  void give_back(EventHandle event, bool timing, uint64_t taken_in) noexcept {
    const std::lock_guard lock(mutex);
    if (taken_in == generation) given_back[timing].push_back(event);
  }

  std::mutex mutex;
  std::atomic<uint64_t> generation = 0;  // Counts resets of the device.
  std::vector<EventHandle> all;
  std::vector<EventHandle> given_back[2];  // Without and with timing.
};

EventPool& pool_of(DeviceIndex device) {
  static auto* const pools = new EventPool[kMaxDevices];
  return pools[device];
}

}  // namespace

StreamMark::StreamMark(NPUStream stream, bool timing) : stream_(stream), timing_(timing) {
  const ContextScope context(stream.device_index());
  const StreamHandle stream_handle = stream.handle();
  EventPool& pool = pool_of(stream.device_index());
  generation_ = pool.generation;
  handle_ = pool.take(timing);
  try {
    driver::record_event(handle_, stream_handle);
  } catch (const DriverFailure&) {
    pool.give_back(handle_, timing_, generation_);
    throw;
  }
}

StreamMark::~StreamMark() {
  if (SysCtrl::is_in_bad_fork()) return;  // The pool's lock may have been held at the fork.
  pool_of(stream_.device_index()).give_back(handle_, timing_, generation_);
}

bool StreamMark::is_stale() const {
  return generation_ != pool_of(stream_.device_index()).generation;
}

bool StreamMark::reached() const {
  const RuntimeScope runtime;
  return is_stale() || driver::query_event(handle_);
}

void StreamMark::wait() const {
  const RuntimeScope runtime;
  if (!is_stale()) driver::synchronize_event(handle_);
}

void StreamMark::block(NPUStream waiter) const {
  if (waiter.device() != stream_.device()) {
    note_synchronization("waiting for an event of another device");
    return wait();
  }
  const ContextScope context(waiter.device_index());
  if (!is_stale()) driver::wait_event(waiter.handle(), handle_);
}

float StreamMark::milliseconds_until(const StreamMark& end) const {
  OARLOCK_CHECK(stream_ == end.stream_, ValueError,
                "elapsed_time needs two events that were recorded on the same stream");
  const ContextScope context(stream_.device_index());
  OARLOCK_CHECK(!is_stale() && !end.is_stale(), Error, stream_.device(),
                " was reset after an event was recorded");
  wait();
  end.wait();
  return driver::elapsed_milliseconds(handle_, end.handle_);
}

std::shared_ptr<const StreamMark> NPUEvent::mark() const {
  const std::lock_guard lock(mutex_);
  return mark_;
}

void NPUEvent::record(NPUStream stream) {
  auto recorded = std::make_shared<const StreamMark>(stream, timing_);
  const std::lock_guard lock(mutex_);
  mark_.swap(recorded);
}

void NPUEvent::block(NPUStream waiter) const {
  if (const auto recorded = mark()) recorded->block(waiter);
}

bool NPUEvent::query() const {
  const auto recorded = mark();
  return !recorded || recorded->reached();
}

void NPUEvent::synchronize() const {
  note_synchronization("synchronising an event");
  if (const auto recorded = mark()) recorded->wait();
}

float NPUEvent::elapsed_time(const NPUEvent& end) const {
  OARLOCK_CHECK(timing_ && end.timing_, ValueError,
                "elapsed_time needs two events that were made with enable_timing");
  const auto first = mark();
  const auto last = end.mark();
  OARLOCK_CHECK(first && last, ValueError, "elapsed_time needs two events that were recorded");
  note_synchronization("timing two events");
  return first->milliseconds_until(*last);
}

std::optional<Device> NPUEvent::device() const {
  const auto recorded = mark();
  return recorded ? std::optional(recorded->stream().device()) : std::nullopt;
}

void internal::release_events(DeviceIndex device, FirstError& errors) {
  EventPool& pool = pool_of(device);
  const std::lock_guard lock(pool.mutex);
  ++pool.generation;
  for (auto& spare : pool.given_back) spare.clear();
  for (const EventHandle event : std::exchange(pool.all, {})) {
    errors.attempt([&] { driver::destroy_event(event); });
  }
}

}  // namespace oarlock::npu
