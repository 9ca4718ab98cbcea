// CANN's result codes as exceptions.
#pragma once

#include <string>

#include "cc/core/errors.h"

namespace oarlock::npu {

// What every failed driver call carries. Catch this to handle all of the types below.
struct DriverFailure {
  const char* call;
  int code;
  const char* code_name;       // "unknown code" if oarlock does not know it.
  std::string driver_message;  // CANN's own words, or empty.
};

struct DriverError : Error, DriverFailure {
  DriverError(std::string message, DriverFailure failure);
};

// This CANN release, driver or chip cannot do what was asked.
struct UnsupportedError : DriverError {
  using DriverError::DriverError;
};

// Work that was queued earlier failed on the device, so its results are lost.
struct DeviceFaultError : DriverError {
  using DriverError::DriverError;
};

struct OutOfMemoryError : MemoryError, DriverFailure {
  OutOfMemoryError(std::string message, DriverFailure failure);
};

// Throws the type that fits the code, with `advice` at the end of its message.
[[noreturn]] void throw_driver_error(DriverFailure failure, const std::string& advice = {});

// Describes a call that has just failed on this thread, taking CANN's message for it.
DriverFailure last_failure(const char* call, int code);

inline void check_call(const char* call, int code) {
  if (code != 0) [[unlikely]] {
    throw_driver_error(last_failure(call, code));
  }
}

}  // namespace oarlock::npu
