// The part of CANN's C interface that oarlock uses, declared so that no CANN is needed to build.
// Each list names the original, and //tests/npu:abi_test compares the two.
#pragma once

#include <cstddef>
#include <cstdint>

namespace oarlock::npu::abi {

using Handle = void*;  // A context, stream or event.

enum class CopyKind : unsigned;
enum class MallocPolicy : unsigned;
enum class MemoryKind : unsigned;
enum class StreamStatus : unsigned;
enum class EventStatus : unsigned;
enum class RecordedStatus : unsigned;
enum class ErrorLevel : unsigned;
enum class Package : unsigned;
enum class DataType : int;
enum class Format : int;

inline constexpr size_t kVersionSize = 128;

struct PackageVersion {
  char version[kVersionSize];
  char parts[4][64];
  char reserved[kVersionSize];
};

// X(our type, our name, CANN's name, value)
#define OARLOCK_ACL_CONSTANTS(X)                                            \
  X(CopyKind, kHostToDevice, ACL_MEMCPY_HOST_TO_DEVICE, 1)                  \
  X(CopyKind, kDeviceToHost, ACL_MEMCPY_DEVICE_TO_HOST, 2)                  \
  X(CopyKind, kDeviceToDevice, ACL_MEMCPY_DEVICE_TO_DEVICE, 3)              \
  X(MallocPolicy, kHugePagesFirst, ACL_MEM_MALLOC_HUGE_FIRST, 0)            \
  X(MemoryKind, kHbm, ACL_HBM_MEM, 1)                                       \
  X(StreamStatus, kStreamComplete, ACL_STREAM_STATUS_COMPLETE, 0)           \
  X(EventStatus, kEventComplete, ACL_EVENT_STATUS_COMPLETE, 0)              \
  X(RecordedStatus, kRecordComplete, ACL_EVENT_RECORDED_STATUS_COMPLETE, 1) \
  X(ErrorLevel, kThreadLevel, ACL_RT_THREAD_LEVEL, 0)                       \
  X(Package, kCannPackage, ACL_PKG_NAME_CANN, 0)                            \
  X(DataType, kFloat32, ACL_FLOAT, 0)                                       \
  X(DataType, kFloat16, ACL_FLOAT16, 1)                                     \
  X(DataType, kInt8, ACL_INT8, 2)                                           \
  X(DataType, kInt32, ACL_INT32, 3)                                         \
  X(DataType, kUint8, ACL_UINT8, 4)                                         \
  X(DataType, kInt16, ACL_INT16, 6)                                         \
  X(DataType, kInt64, ACL_INT64, 9)                                         \
  X(DataType, kFloat64, ACL_DOUBLE, 11)                                     \
  X(DataType, kBool, ACL_BOOL, 12)                                          \
  X(DataType, kBfloat16, ACL_BF16, 27)                                      \
  X(Format, kNchw, ACL_FORMAT_NCHW, 0)                                      \
  X(Format, kNd, ACL_FORMAT_ND, 2)                                          \
  X(Format, kNcdhw, ACL_FORMAT_NCDHW, 30)                                   \
  X(Format, kNcl, ACL_FORMAT_NCL, 47)                                       \
  X(uint32_t, kStreamFastLaunch, ACL_STREAM_FAST_LAUNCH, 0x1)               \
  X(uint32_t, kStreamFastSync, ACL_STREAM_FAST_SYNC, 0x2)                   \
  X(uint32_t, kStopOnFailure, ACL_STOP_ON_FAILURE, 1)                       \
  X(uint32_t, kEventSync, ACL_EVENT_SYNC, 0x1)                              \
  X(uint32_t, kEventProgress, ACL_EVENT_CAPTURE_STREAM_PROGRESS, 0x2)       \
  X(uint32_t, kEventTimeLine, ACL_EVENT_TIME_LINE, 0x8)

#define OARLOCK_DEFINE_CONSTANT(Type, name, original, value) inline constexpr Type name{value};
OARLOCK_ACL_CONSTANTS(OARLOCK_DEFINE_CONSTANT)
#undef OARLOCK_DEFINE_CONSTANT

// X(name, type). Every CANN release has these.
#define OARLOCK_ACL_REQUIRED_FUNCTIONS(X)                                        \
  X(aclInit, int(const char*))                                                   \
  X(aclFinalize, int())                                                          \
  X(aclrtGetDeviceCount, int(uint32_t*))                                         \
  X(aclrtSetDevice, int(int32_t))                                                \
  X(aclrtResetDevice, int(int32_t))                                              \
  X(aclrtSynchronizeDevice, int())                                               \
  X(aclrtGetCurrentContext, int(Handle*))                                        \
  X(aclrtSetCurrentContext, int(Handle))                                         \
  X(aclrtDeviceEnablePeerAccess, int(int32_t, uint32_t))                         \
  X(aclrtCreateStream, int(Handle*))                                             \
  X(aclrtDestroyStream, int(Handle))                                             \
  X(aclrtSynchronizeStream, int(Handle))                                         \
  X(aclrtStreamWaitEvent, int(Handle, Handle))                                   \
  X(aclrtCreateEvent, int(Handle*))                                              \
  X(aclrtDestroyEvent, int(Handle))                                              \
  X(aclrtRecordEvent, int(Handle, Handle))                                       \
  X(aclrtSynchronizeEvent, int(Handle))                                          \
  X(aclrtEventElapsedTime, int(float*, Handle, Handle))                          \
  X(aclrtMalloc, int(void**, size_t, MallocPolicy))                              \
  X(aclrtFree, int(void*))                                                       \
  X(aclrtMemcpy, int(void*, size_t, const void*, size_t, CopyKind))              \
  X(aclrtMemcpyAsync, int(void*, size_t, const void*, size_t, CopyKind, Handle)) \
  X(aclrtGetMemInfo, int(MemoryKind, size_t*, size_t*))

// These are null where a release lacks them, and driver.cc has a way round each.
#define OARLOCK_ACL_OPTIONAL_FUNCTIONS(X)                          \
  X(aclFinalizeReference, int(uint64_t*))                          \
  X(aclGetRecentErrMsg, const char*())                             \
  X(aclrtGetLastError, int(ErrorLevel))                            \
  X(aclrtGetSocName, const char*())                                \
  X(aclsysGetVersionStr, int(char*, char*))                        \
  X(aclsysGetCANNVersion, int(Package, PackageVersion*))           \
  X(aclrtGetPrimaryCtxState, int(int32_t, uint32_t*, int32_t*))    \
  X(aclrtSynchronizeDeviceWithTimeout, int(int32_t))               \
  X(aclrtDeviceCanAccessPeer, int(int32_t*, int32_t, int32_t))     \
  X(aclrtCreateStreamWithConfig, int(Handle*, uint32_t, uint32_t)) \
  X(aclrtSetStreamFailureMode, int(Handle, uint64_t))              \
  X(aclrtDestroyStreamForce, int(Handle))                          \
  X(aclrtSynchronizeStreamWithTimeout, int(Handle, int32_t))       \
  X(aclrtStreamQuery, int(Handle, StreamStatus*))                  \
  X(aclrtCreateEventWithFlag, int(Handle*, uint32_t))              \
  X(aclrtCreateEventExWithFlag, int(Handle*, uint32_t))            \
  X(aclrtQueryEventStatus, int(Handle, RecordedStatus*))           \
  X(aclrtQueryEvent, int(Handle, EventStatus*))                    \
  X(aclrtMallocAlign32, int(void**, size_t, MallocPolicy))

// Of the driver's libascend_hal.so, which the runtime links to. They answer without starting the
// runtime, and are optional. ACL's headers do not declare them, so no test compares them.
#define OARLOCK_HAL_FUNCTIONS(X)  \
  X(drvGetDevNum, int(uint32_t*)) \
  X(halGetSocVersion, int(uint32_t, char*, uint32_t))

template <class Function>
using Pointer = Function*;

struct Runtime {
#define OARLOCK_DECLARE_FUNCTION(name, type) Pointer<type> name = nullptr;
  OARLOCK_ACL_REQUIRED_FUNCTIONS(OARLOCK_DECLARE_FUNCTION)
  OARLOCK_ACL_OPTIONAL_FUNCTIONS(OARLOCK_DECLARE_FUNCTION)
  OARLOCK_HAL_FUNCTIONS(OARLOCK_DECLARE_FUNCTION)
#undef OARLOCK_DECLARE_FUNCTION
};

}  // namespace oarlock::npu::abi
