// CANN's result codes.
#pragma once

// X(our name, CANN's name, value). These say that queued work failed on the device.
#define OARLOCK_ACL_FAULT_CODES(X)                                                        \
  X(kRtDeviceTaskAbort, ACL_ERROR_RT_DEVICE_TASK_ABORT, 107022)                           \
  X(kRtSysDma, ACL_ERROR_RT_SYS_DMA, 507013)                                              \
  X(kRtAicoreTimeout, ACL_ERROR_RT_AICORE_TIMEOUT, 507014)                                \
  X(kRtAicoreException, ACL_ERROR_RT_AICORE_EXCEPTION, 507015)                            \
  X(kRtAicoreTrapException, ACL_ERROR_RT_AICORE_TRAP_EXCEPTION, 507016)                   \
  X(kRtAicpuTimeout, ACL_ERROR_RT_AICPU_TIMEOUT, 507017)                                  \
  X(kRtAicpuException, ACL_ERROR_RT_AICPU_EXCEPTION, 507018)                              \
  X(kRtVectorCoreTimeout, ACL_ERROR_RT_VECTOR_CORE_TIMEOUT, 507034)                       \
  X(kRtVectorCoreException, ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, 507035)                   \
  X(kRtVectorCoreTrapException, ACL_ERROR_RT_VECTOR_CORE_TRAP_EXCEPTION, 507036)          \
  X(kRtAicoreTrapReadOverflow, ACL_ERROR_RT_AICORE_TRAP_READ_OVERFLOW, 507042)            \
  X(kRtAicoreTrapWriteOverflow, ACL_ERROR_RT_AICORE_TRAP_WRITE_OVERFLOW, 507043)          \
  X(kRtVectorCoreTrapReadOverflow, ACL_ERROR_RT_VECTOR_CORE_TRAP_READ_OVERFLOW, 507044)   \
  X(kRtVectorCoreTrapWriteOverflow, ACL_ERROR_RT_VECTOR_CORE_TRAP_WRITE_OVERFLOW, 507045) \
  X(kRtFftsPlusTimeout, ACL_ERROR_RT_FFTS_PLUS_TIMEOUT, 507048)                           \
  X(kRtFftsPlusException, ACL_ERROR_RT_FFTS_PLUS_EXCEPTION, 507049)                       \
  X(kRtDeviceMemError, ACL_ERROR_RT_DEVICE_MEM_ERROR, 507053)                             \
  X(kRtHbmMultiBitEccError, ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR, 507054)                 \
  X(kRtSuspectDeviceMemError, ACL_ERROR_RT_SUSPECT_DEVICE_MEM_ERROR, 507055)

#define OARLOCK_ACL_CODES(X)                                                \
  OARLOCK_ACL_FAULT_CODES(X)                                                \
  X(kInvalidParam, ACL_ERROR_INVALID_PARAM, 100000)                         \
  X(kUninitialize, ACL_ERROR_UNINITIALIZE, 100001)                          \
  X(kRepeatInitialize, ACL_ERROR_REPEAT_INITIALIZE, 100002)                 \
  X(kRepeatFinalize, ACL_ERROR_REPEAT_FINALIZE, 100037)                     \
  X(kBadAlloc, ACL_ERROR_BAD_ALLOC, 200000)                                 \
  X(kApiNotSupport, ACL_ERROR_API_NOT_SUPPORT, 200001)                      \
  X(kInvalidDevice, ACL_ERROR_INVALID_DEVICE, 200002)                       \
  X(kFeatureUnsupported, ACL_ERROR_FEATURE_UNSUPPORTED, 200006)             \
  X(kInternalError, ACL_ERROR_INTERNAL_ERROR, 500000)                       \
  X(kFailure, ACL_ERROR_FAILURE, 500001)                                    \
  X(kRtParamInvalid, ACL_ERROR_RT_PARAM_INVALID, 107000)                    \
  X(kRtInvalidDeviceId, ACL_ERROR_RT_INVALID_DEVICEID, 107001)              \
  X(kRtContextNull, ACL_ERROR_RT_CONTEXT_NULL, 107002)                      \
  X(kRtStreamContext, ACL_ERROR_RT_STREAM_CONTEXT, 107003)                  \
  X(kRtEventTimestampInvalid, ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, 107006) \
  X(kRtAddrUnaligned, ACL_ERROR_RT_ADDR_UNALIGNED, 107008)                  \
  X(kRtInvalidHandle, ACL_ERROR_RT_INVALID_HANDLE, 107017)                  \
  X(kRtWaitTimeout, ACL_ERROR_RT_WAIT_TIMEOUT, 107019)                      \
  X(kRtFeatureNotSupport, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, 207000)         \
  X(kRtMemoryAllocation, ACL_ERROR_RT_MEMORY_ALLOCATION, 207001)            \
  X(kRtMemoryFree, ACL_ERROR_RT_MEMORY_FREE, 207002)                        \
  X(kRtNoDevice, ACL_ERROR_RT_NO_DEVICE, 207004)                            \
  X(kRtNoEventResource, ACL_ERROR_RT_NO_EVENT_RESOURCE, 207007)             \
  X(kRtNoStreamResource, ACL_ERROR_RT_NO_STREAM_RESOURCE, 207008)           \
  X(kRtDeviceOom, ACL_ERROR_RT_DEVICE_OOM, 207018)                          \
  X(kRtInternalError, ACL_ERROR_RT_INTERNAL_ERROR, 507000)                  \
  X(kRtStreamNotComplete, ACL_ERROR_RT_STREAM_NOT_COMPLETE, 507004)         \
  X(kRtEventNotComplete, ACL_ERROR_RT_EVENT_NOT_COMPLETE, 507006)           \
  X(kRtContextReleaseError, ACL_ERROR_RT_CONTEXT_RELEASE_ERROR, 507007)     \
  X(kRtSocVersion, ACL_ERROR_RT_SOC_VERSION, 507008)                        \
  X(kRtDevSetupError, ACL_ERROR_RT_DEV_SETUP_ERROR, 507033)                 \
  X(kRtStreamSyncTimeout, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, 507046)         \
  X(kRtEventSyncTimeout, ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, 507047)           \
  X(kRtDrvInternalError, ACL_ERROR_RT_DRV_INTERNAL_ERROR, 507899)

#define OARLOCK_ACLNN_CODES(X)                                           \
  X(kOpParamNullptr, ACLNN_ERR_PARAM_NULLPTR, 161001)                    \
  X(kOpParamInvalid, ACLNN_ERR_PARAM_INVALID, 161002)                    \
  X(kOpRuntimeError, ACLNN_ERR_RUNTIME_ERROR, 361001)                    \
  X(kOpInner, ACLNN_ERR_INNER, 561000)                                   \
  X(kOpInnerInfershapeError, ACLNN_ERR_INNER_INFERSHAPE_ERROR, 561001)   \
  X(kOpInnerTilingError, ACLNN_ERR_INNER_TILING_ERROR, 561002)           \
  X(kOpInnerFindKernelError, ACLNN_ERR_INNER_FIND_KERNEL_ERROR, 561003)  \
  X(kOpInnerCreateExecutor, ACLNN_ERR_INNER_CREATE_EXECUTOR, 561101)     \
  X(kOpInnerNullptr, ACLNN_ERR_INNER_NULLPTR, 561103)                    \
  X(kOpInnerOppPathNotFound, ACLNN_ERR_INNER_OPP_PATH_NOT_FOUND, 561107) \
  X(kOpInnerOppKernelPkgNotFound, ACLNN_ERR_INNER_OPP_KERNEL_PKG_NOT_FOUND, 561112)

namespace oarlock::npu::code {

inline constexpr int kSuccess = 0;

#define OARLOCK_DEFINE_CODE(name, original, value) inline constexpr int name = value;
OARLOCK_ACL_CODES(OARLOCK_DEFINE_CODE)
OARLOCK_ACLNN_CODES(OARLOCK_DEFINE_CODE)
#undef OARLOCK_DEFINE_CODE

}  // namespace oarlock::npu::code
