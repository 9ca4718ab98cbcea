// What the parts of this library ask of each other when devices are reset.
#pragma once

#include <exception>

#include "cc/core/device.h"

namespace oarlock::npu::internal {

// Lets a release carry on past a failed step, and reports the first failure at its end.
class FirstError {
 public:
  template <class Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const std::exception&) {
      if (!error_) error_ = std::current_exception();
    }
  }
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr error_;
};

// Waits until no other thread is in a RuntimeScope, and keeps them out.
class ExclusiveScope {
 public:
  ExclusiveScope();
  ExclusiveScope(const ExclusiveScope&) = delete;
  ExclusiveScope& operator=(const ExclusiveScope&) = delete;
  ~ExclusiveScope();
};

// Starts CANN's runtime, after which the count cannot change. Throws if there is no device.
int settle_device_count();

// aclnn's static objects are made when a library is opened or an operator is first used. This moves
// finalising ahead of their destructors, if this thread may have made any.
void keep_exit_handler_first() noexcept;

// All for use in an ExclusiveScope, and the last four with the device's context bound.
void close_used_devices(FirstError& errors);
void release_memory(DeviceIndex device, FirstError& errors);
void release_events(DeviceIndex device, FirstError& errors);
void release_streams(DeviceIndex device, FirstError& errors);
void forget_peers(DeviceIndex device);

}  // namespace oarlock::npu::internal
