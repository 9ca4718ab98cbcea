#include "cc/npu/adapter/errors.h"

#include <utility>

#include "cc/npu/adapter/codes.h"
#include "cc/npu/adapter/loader.h"

namespace oarlock::npu {
namespace {

const char* name_of(int code) {
#define OARLOCK_NAME_CODE(name, original, value) \
  case value:                                    \
    return #original;
  switch (code) {
    OARLOCK_ACL_CODES(OARLOCK_NAME_CODE)
    OARLOCK_ACLNN_CODES(OARLOCK_NAME_CODE)
    default:
      return "unknown code";
  }
#undef OARLOCK_NAME_CODE
}

}  // namespace

DriverError::DriverError(std::string message, DriverFailure failure)
    : Error(std::move(message)), DriverFailure(std::move(failure)) {}

OutOfMemoryError::OutOfMemoryError(std::string message, DriverFailure failure)
    : MemoryError(std::move(message)), DriverFailure(std::move(failure)) {}

DriverFailure last_failure(const char* call, int code) {
  const abi::Runtime& cann = loader::runtime();
  const char* message = cann.aclGetRecentErrMsg ? cann.aclGetRecentErrMsg() : nullptr;
  std::string text = message ? message : "";
  // Always taken, so that another user of CANN on this thread does not take the error for its own.
  const int last = cann.aclrtGetLastError ? cann.aclrtGetLastError(abi::kThreadLevel) : 0;
  // A failed launch has one code, whatever the runtime's was.
  if (code == code::kOpRuntimeError && last != code::kSuccess) code = last;
  return {call, code, name_of(code), std::move(text)};
}

void throw_driver_error(DriverFailure failure, const std::string& advice) {
  std::string message =
      join_message({failure.call, " failed with ", failure.code_name, " (", failure.code, ")"});
  if (!failure.driver_message.empty()) message += ": " + failure.driver_message;
  if (!advice.empty()) message += ". " + advice;
  switch (failure.code) {
    case code::kBadAlloc:
    case code::kRtMemoryAllocation:
    case code::kRtDeviceOom:
      throw OutOfMemoryError(std::move(message), std::move(failure));
    case code::kOpInnerOppPathNotFound:
      throw DriverError(message +
                            ". CANN finds its kernels through ASCEND_OPP_PATH: source its "
                            "set_env.sh before starting the program",
                        std::move(failure));
    case code::kOpInnerOppKernelPkgNotFound:
      throw DriverError(message +
                            ". ASCEND_OPP_PATH has no kernels for this chip: install CANN's "
                            "kernels (or ops) package for it, and source set_env.sh",
                        std::move(failure));
    case code::kApiNotSupport:
    case code::kFeatureUnsupported:
    case code::kRtFeatureNotSupport:
      throw UnsupportedError(std::move(message), std::move(failure));
#define OARLOCK_CASE(name, original, value) case value:
      OARLOCK_ACL_FAULT_CODES(OARLOCK_CASE)
#undef OARLOCK_CASE
      throw DeviceFaultError(message + ". The cause may be any work queued earlier on this device",
                             std::move(failure));
    default:
      throw DriverError(std::move(message), std::move(failure));
  }
}

}  // namespace oarlock::npu
