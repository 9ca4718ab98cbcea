// NPU events: points in a stream's work that the host or another stream can wait for.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "cc/npu/stream.h"

namespace oarlock::npu {

// One recording, on a CANN event borrowed from a pool. Its destructor makes no driver call, and it
// counts as reached once its device has been reset.
class StreamMark {
 public:
  StreamMark(NPUStream stream, bool timing);
  StreamMark(const StreamMark&) = delete;
  StreamMark& operator=(const StreamMark&) = delete;
  ~StreamMark();

  NPUStream stream() const { return stream_; }
  bool reached() const;
  void wait() const;
  // Holds back later work on `waiter`. If that is on another device, the host waits instead.
  void block(NPUStream waiter) const;
  float milliseconds_until(const StreamMark& end) const;

 private:
  bool is_stale() const;

  NPUStream stream_;
  bool timing_;
  uint64_t generation_;
  EventHandle handle_;
};

// Safe to share between threads. An event that was never recorded is complete.
class NPUEvent {
 public:
  explicit NPUEvent(bool enable_timing = false) : timing_(enable_timing) {}

  // Replaces any earlier recording; waits that were already queued keep the earlier one.
  void record(NPUStream stream = current_stream());
  void block(NPUStream waiter = current_stream()) const;
  bool query() const;
  void synchronize() const;
  // Milliseconds. Both events need timing and a recording on one stream. Waits for both.
  float elapsed_time(const NPUEvent& end) const;

  std::optional<Device> device() const;

 private:
  // A copy, so that it outlives a wait during which another thread records again.
  std::shared_ptr<const StreamMark> mark() const;

  const bool timing_;
  mutable std::mutex mutex_;
  std::shared_ptr<const StreamMark> mark_;
};

}  // namespace oarlock::npu
