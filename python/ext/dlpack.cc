// The part of `_C.exchange` that shares host memory with other libraries, through DLPack.

#include <dlpack/dlpack.h>

#include <memory>

#include "cc/core/copy.h"
#include "python/ext/casters.h"

namespace oarlock::python {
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

DLDataType dlpack_type(DType dtype) {
  return {static_cast<uint8_t>(dlpack_code(dtype)), static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

DType dtype_from(DLDataType type) {
  for (DType dtype : kDTypes) {
    const DLDataType known = dlpack_type(dtype);
    if (known.code == type.code && known.bits == type.bits && type.lanes == 1) return dtype;
  }
  OARLOCK_THROW(TypeError, "from_dlpack: no dtype matches type code ", type.code, " with ",
                type.bits, " bits");
}

// DLPack has a managed tensor with a version, and an older one without.
template <class Managed>
constexpr bool kVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;
template <class Managed>
constexpr const char* kCapsuleName = kVersioned<Managed> ? "dltensor_versioned" : "dltensor";

template <class Managed>
struct Exported {
  // An alias, so that the shape cannot change under the consumer.
  explicit Exported(const Tensor& source) : tensor(source.alias()) {
    if (tensor.storage()) tensor.storage().begin_loan();
  }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    if (tensor.storage()) tensor.storage().end_loan();
  }

  Managed managed{};
  Tensor tensor;
};

template <class Managed>
py::object export_as(const Tensor& tensor) {
  auto exported = std::make_unique<Exported<Managed>>(tensor);
  const Tensor& held = exported->tensor;
  Managed& managed = exported->managed;
  managed.dl_tensor = {held.bytes(),
                       {kDLCPU, 0},
                       static_cast<int32_t>(held.rank()),
                       dlpack_type(held.dtype()),
                       const_cast<int64_t*>(held.shape().data()),
                       const_cast<int64_t*>(held.strides().data()),
                       0};
  if constexpr (kVersioned<Managed>) managed.version = {1, 0};
  managed.manager_ctx = exported.get();
  managed.deleter = [](Managed* self) {
    delete static_cast<Exported<Managed>*>(self->manager_ctx);
  };
  const auto delete_if_unused = [](PyObject* capsule) {
    if (!PyCapsule_IsValid(capsule, kCapsuleName<Managed>)) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(capsule, kCapsuleName<Managed>));
    unused->deleter(unused);
  };
  py::object capsule = checked(PyCapsule_New(&managed, kCapsuleName<Managed>, delete_if_unused));
  exported.release();
  return capsule;
}

template <class Managed>
Tensor import_as(PyObject* capsule) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, kCapsuleName<Managed>));
  bool read_only = false;
  if constexpr (kVersioned<Managed>) {
    OARLOCK_CHECK(managed->version.major == 1, ValueError, "from_dlpack: DLPack version ",
                  managed->version.major, " is not supported");
    read_only = managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY;
  }
  const DLTensor& source = managed->dl_tensor;
  OARLOCK_CHECK(source.device.device_type == kDLCPU, ValueError,
                "from_dlpack: only host memory can be shared");
  const DType dtype = dtype_from(source.dtype);
  const Shape shape(source.shape, source.shape + source.ndim);
  if (numel_of(shape) == 0) return Tensor::empty(shape, dtype);

  Shape strides = source.strides ? Shape(source.strides, source.strides + source.ndim)
                                 : contiguous_strides(shape);
  int64_t spanned = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 && strides[axis] < 0) strides[axis] = 0;
    OARLOCK_CHECK(strides[axis] >= 0, ValueError, "from_dlpack: the strides ", strides,
                  " are negative, so the memory cannot be shared; copy it with to_tensor");
    spanned = add_dims(spanned, multiply_dims(shape[axis] - 1, strides[axis]));
  }
  std::byte* data = static_cast<std::byte*>(source.data) + source.byte_offset;
  OARLOCK_CHECK(reinterpret_cast<uintptr_t>(data) % size_of(dtype) == 0, ValueError,
                "from_dlpack: the memory is not aligned for ", dtype, "; copy it with to_tensor");

  PyCapsule_SetName(capsule, kVersioned<Managed> ? "used_dltensor_versioned" : "used_dltensor");
  const auto release = [](void* context) noexcept {
    auto* done = static_cast<Managed*>(context);
    if (done->deleter) done->deleter(done);
  };
  Storage storage(data, spanned * size_of(dtype), Device::cpu(), release, managed);
  const Tensor tensor = Tensor::from_storage(std::move(storage), dtype, shape, strides);
  return read_only ? copy_of(tensor) : tensor;  // Every tensor can be written to.
}

Tensor from_capsule(py::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName<DLManagedTensorVersioned>)) {
    return import_as<DLManagedTensorVersioned>(capsule.ptr());
  }
  OARLOCK_CHECK(PyCapsule_IsValid(capsule.ptr(), kCapsuleName<DLManagedTensor>), TypeError,
                "from_dlpack: expected an object with __dlpack__, or an unused capsule, got ",
                Py_TYPE(capsule.ptr())->tp_name);
  return import_as<DLManagedTensor>(capsule.ptr());
}

py::object to_capsule(const Tensor& tensor, bool versioned) {
  return versioned ? export_as<DLManagedTensorVersioned>(tensor)
                   : export_as<DLManagedTensor>(tensor);
}

}  // namespace

void bind_dlpack(py::module_& module) {
  using py::arg;
  module.def("from_capsule", &from_capsule, arg("capsule"));
  module.def("to_capsule", &to_capsule, arg("tensor"), arg("versioned"));
}

}  // namespace oarlock::python
