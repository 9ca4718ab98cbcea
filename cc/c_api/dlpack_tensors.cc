#include "cc/c_api/dlpack_tensors.h"

#include <cstdint>

namespace oarlock {
namespace {

DLDataTypeCode dlpack_code(DType dtype) {
  switch (traits_of(dtype).kind) {
    case DTypeKind::BOOLEAN:
      return kDLBool;
    case DTypeKind::UNSIGNED:
      return kDLUInt;
    case DTypeKind::SIGNED:
      return kDLInt;
    case DTypeKind::FLOATING:
      return dtype == DType::BFLOAT16 ? kDLBfloat : kDLFloat;
    case DTypeKind::NONE:
      break;
  }
  OARLOCK_THROW(TypeError, "DLPack has no dtype ", dtype);
}

DType dtype_from(DLDataType type) {
  for (DType dtype : kDTypes) {
    const DLDataType known = dlpack_type(dtype);
    if (known.code == type.code && known.bits == type.bits && type.lanes == 1) return dtype;
  }
  OARLOCK_THROW(TypeError, "no dtype matches type code ", type.code, " with ", type.bits, " bits");
}

}  // namespace

DLDataType dlpack_type(DType dtype) {
  return {static_cast<uint8_t>(dlpack_code(dtype)), static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

DLTensor dlpack_view(const Tensor& tensor) {
  return {.data = tensor.bytes(),
          .device = {kDLCPU, 0},
          .ndim = static_cast<int32_t>(tensor.rank()),
          .dtype = dlpack_type(tensor.dtype()),
          .shape = const_cast<int64_t*>(tensor.shape().data()),
          .strides = const_cast<int64_t*>(tensor.strides().data())};
}

ForeignMemory ForeignMemory::of(const DLTensor& source, const char* advice) {
  OARLOCK_CHECK(source.device.device_type == kDLCPU, ValueError, "only host memory can be shared");
  OARLOCK_CHECK(source.ndim >= 0 && source.ndim <= static_cast<int>(kMaxRank), ValueError,
                "a tensor has 0 to ", kMaxRank, " axes, got ", source.ndim);
  OARLOCK_CHECK(source.shape || source.ndim == 0, ValueError, "the shape is null");
  ForeignMemory memory{.dtype = dtype_from(source.dtype),
                       .shape = Shape(source.shape, source.shape + source.ndim)};
  const Shape& shape = memory.shape;
  for (const int64_t size : shape) {
    OARLOCK_CHECK(size >= 0, ValueError, "a size cannot be negative, got ", size);
  }
  if (numel_of(shape) == 0) return memory;

  Shape& strides = memory.strides;
  strides = source.strides ? Shape(source.strides, source.strides + source.ndim)
                           : contiguous_strides(shape);
  int64_t spanned = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 && strides[axis] < 0) strides[axis] = 0;
    OARLOCK_CHECK(strides[axis] >= 0, ValueError, "the strides ", strides,
                  " are negative, so the memory cannot be shared; ", advice);
    spanned = add_dims(spanned, multiply_dims(shape[axis] - 1, strides[axis]));
  }
  OARLOCK_CHECK(source.data, ValueError, "the data is null");
  memory.data = static_cast<std::byte*>(source.data) + source.byte_offset;
  memory.bytes = multiply_dims(spanned, size_of(memory.dtype));
  OARLOCK_CHECK(reinterpret_cast<uintptr_t>(memory.data) % size_of(memory.dtype) == 0, ValueError,
                "the memory is not aligned for ", memory.dtype, "; ", advice);
  return memory;
}

Tensor ForeignMemory::share(Storage::Release release, void* context) const {
  return Tensor::from_storage(Storage(data, bytes, Device::cpu(), release, context), dtype, shape,
                              strides);
}

}  // namespace oarlock
