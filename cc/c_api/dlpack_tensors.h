// Host tensors as DLPack describes them, for the C interface and for Python.
#pragma once

#include <dlpack/dlpack.h>

#include <cstddef>

#include "cc/core/tensor.h"

namespace oarlock {

DLDataType dlpack_type(DType dtype);

// It points into `tensor`, for its shape and strides too.
DLTensor dlpack_view(const Tensor& tensor);

// Someone else's tensor, once it is known that ours can lie on its memory.
struct ForeignMemory {
  // Throws ValueError or TypeError. `advice` ends the message if a copy would do.
  static ForeignMemory of(const DLTensor& source, const char* advice);

  // `bytes` must not be 0. See the constructor of Storage.
  Tensor share(Storage::Release release, void* context) const;

  DType dtype = DType::UNDEFINED;
  Shape shape;
  Shape strides;
  std::byte* data = nullptr;
  size_t bytes = 0;
};

}  // namespace oarlock
