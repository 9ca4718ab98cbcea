#include "cc/npu/adapter/hccl.h"

#include <cstddef>
#include <utility>

#include "cc/npu/adapter/errors.h"
#include "cc/npu/adapter/loader.h"

namespace oarlock::npu::hccl {
namespace {

constexpr size_t kRootInfoSize = 4108;
constexpr int kNotSupported = 5;

// HcclDataType, whose numbers are not those of aclDataType.
enum class DataType : int {
  kInt8 = 0,
  kInt16 = 1,
  kInt32 = 2,
  kFloat16 = 3,
  kFloat32 = 4,
  kInt64 = 5,
  kUint8 = 7,
  kFloat64 = 10,
  kBfloat16 = 11,
};

DataType type_code(DType dtype) {
  switch (dtype) {
    case DType::BOOL:
    case DType::UINT8:
      return DataType::kUint8;
    case DType::INT8:
      return DataType::kInt8;
    case DType::INT16:
      return DataType::kInt16;
    case DType::INT32:
      return DataType::kInt32;
    case DType::INT64:
      return DataType::kInt64;
    case DType::FLOAT16:
      return DataType::kFloat16;
    case DType::BFLOAT16:
      return DataType::kBfloat16;
    case DType::FLOAT32:
      return DataType::kFloat32;
    case DType::FLOAT64:
      return DataType::kFloat64;
    default:
      OARLOCK_THROW(TypeError, "HCCL takes no ", dtype);
  }
}

const char* name_of(int code) {
  static constexpr std::pair<int, const char*> kNames[] = {
      {1, "HCCL_E_PARA"},          {2, "HCCL_E_PTR"},
      {3, "HCCL_E_MEMORY"},        {4, "HCCL_E_INTERNAL"},
      {5, "HCCL_E_NOT_SUPPORT"},   {6, "HCCL_E_NOT_FOUND"},
      {7, "HCCL_E_UNAVAIL"},       {8, "HCCL_E_SYSCALL"},
      {9, "HCCL_E_TIMEOUT"},       {10, "HCCL_E_OPEN_FILE_FAILURE"},
      {11, "HCCL_E_TCP_CONNECT"},  {12, "HCCL_E_ROCE_CONNECT"},
      {13, "HCCL_E_TCP_TRANSFER"}, {14, "HCCL_E_ROCE_TRANSFER"},
      {15, "HCCL_E_RUNTIME"},      {16, "HCCL_E_DRV"},
      {19, "HCCL_E_NETWORK"},      {20, "HCCL_E_AGAIN"},
      {21, "HCCL_E_REMOTE"},       {22, "HCCL_E_SUSPENDING"},
      {24, "HCCL_E_OOM"},
  };
  for (const auto& [known, name] : kNames) {
    if (known == code) return name;
  }
  return "unknown code";
}

// The function's parameters are the types of the arguments.
template <class... Parameters>
void call(const char* name, Parameters... arguments) {
  const auto function = reinterpret_cast<int (*)(Parameters...)>(loader::hccl_symbol(name));
  const int code = function(arguments...);
  if (code == 0) return;
  DriverFailure failure = last_failure(name, code);
  failure.code_name = name_of(code);
  if (code != kNotSupported) throw_driver_error(std::move(failure));
  throw UnsupportedError(join_message({name, " is not supported here: ", failure.driver_message}),
                         failure);
}

}  // namespace

std::string root_info() {
  std::string info(kRootInfoSize, '\0');
  call("HcclGetRootInfo", info.data());
  return info;
}

Handle create(std::string_view root_info, uint32_t ranks, uint32_t rank) {
  OARLOCK_CHECK(root_info.size() == kRootInfoSize, ValueError, "HCCL's root information takes ",
                kRootInfoSize, " bytes, got ", root_info.size());
  Handle communicator = nullptr;
  call("HcclCommInitRootInfo", ranks, root_info.data(), rank, &communicator);
  return communicator;
}

void destroy(Handle communicator) { call("HcclCommDestroy", communicator); }

void all_reduce(Handle communicator, Buffers buffers, Reduction reduction, StreamHandle stream) {
  call("HcclAllReduce", buffers.input, buffers.output, buffers.count, type_code(buffers.dtype),
       reduction, communicator, stream);
}

void reduce_scatter(Handle communicator, Buffers buffers, Reduction reduction,
                    StreamHandle stream) {
  call("HcclReduceScatter", buffers.input, buffers.output, buffers.count, type_code(buffers.dtype),
       reduction, communicator, stream);
}

void all_gather(Handle communicator, Buffers buffers, StreamHandle stream) {
  call("HcclAllGather", buffers.input, buffers.output, buffers.count, type_code(buffers.dtype),
       communicator, stream);
}

void broadcast(Handle communicator, Buffers buffers, uint32_t root, StreamHandle stream) {
  call("HcclBroadcast", buffers.output, buffers.count, type_code(buffers.dtype), root, communicator,
       stream);
}

}  // namespace oarlock::npu::hccl
