// Puts a few numbers on any device, and reads them back.
#pragma once

#include <algorithm>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/tensor.h"

namespace oarlock {

using Floats = std::vector<float>;

inline Tensor tensor_on(Device device, const Floats& values) {
  const Tensor host = Tensor::empty({std::ssize(values)}, DType::FLOAT32);
  std::copy(values.begin(), values.end(), host.data<float>());
  return to_device(host, device);
}

inline Floats values_of(const Tensor& tensor) {
  const Tensor host = contiguous(to_device(tensor, Device::cpu()), DType::FLOAT32);
  return {host.data<float>(), host.data<float>() + host.numel()};
}

}  // namespace oarlock
