// The part of `_C.exchange` that shares host memory with other libraries, through DLPack.

#include <dlpack/dlpack.h>

#include <memory>

#include "cc/c_api/dlpack_tensors.h"
#include "cc/core/copy.h"
#include "python/ext/casters.h"

namespace oarlock::python {
namespace {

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
  Managed& managed = exported->managed;
  managed.dl_tensor = dlpack_view(exported->tensor);
  if constexpr (kVersioned<Managed>) managed.version = {1, 0};
  if (tensor.storage() && tensor.storage().is_widened_weight()) {
    if constexpr (kVersioned<Managed>) {
      managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
    } else {
      throw py::buffer_error("a quantized weight is read-only, which this consumer cannot be told");
    }
  }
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
  ForeignMemory memory;
  try {
    memory = ForeignMemory::of(managed->dl_tensor, "copy it with to_tensor");
  } catch (Error& error) {
    error.name_op("from_dlpack");
    throw;
  }
  if (memory.bytes == 0) return Tensor::empty(memory.shape, memory.dtype);

  PyCapsule_SetName(capsule, kVersioned<Managed> ? "used_dltensor_versioned" : "used_dltensor");
  const auto release = [](void* context) noexcept {
    auto* done = static_cast<Managed*>(context);
    if (done->deleter) done->deleter(done);
  };
  const Tensor tensor = memory.share(release, managed);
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
