// Moving elements between strides, dtypes and devices. Nothing here is recorded for autograd.
#pragma once

#include "cc/core/tensor.h"

namespace oarlock {

// Writes `source`, broadcast and cast, to `target`. They may overlap, or be on different devices.
// It does not bump the target's version.
void copy_into(const Tensor& target, const Tensor& source);
void fill_with(const Tensor& target, const Scalar& value);

// A contiguous copy.
Tensor copy_of(const Tensor& tensor);

// Each returns the tensor itself if it is as asked already, and a contiguous copy otherwise.
Tensor contiguous(const Tensor& tensor);
Tensor contiguous(const Tensor& tensor, DType dtype);
Tensor to_dtype(const Tensor& tensor, DType dtype);
Tensor to_device(const Tensor& tensor, Device device);  // Takes sparse tensors too.

Tensor scalar_tensor(const Scalar& value, DType dtype, Device device = Device::cpu());
// The value of a tensor of one element, on any device.
Scalar item_of(const Tensor& tensor);

// Conservative: true if the ranges of memory that they span meet.
bool may_overlap(const Tensor& a, const Tensor& b);
// The same elements in the same order.
bool is_same_view(const Tensor& a, const Tensor& b);
// Whether a broadcast makes several elements share one address.
bool repeats_elements(const Tensor& tensor);

}  // namespace oarlock
