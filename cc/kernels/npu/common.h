// What the NPU's forward and gradient kernels share.
//
// A kernel returns false to leave a call to the CPU. Since any launch may do that, a kernel that
// can run in place writes to its output only in its last launch, or checks its operators first.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/kernel_registry.h"
#include "cc/npu/launch.h"

namespace oarlock::npu {

template <class Kernel>
void add_kernel(const char* name, Kernel* kernel) {
  register_kernel(name, device_type(), kernel);
}

// Arithmetic is done in float32 alone: which other types aclnn takes depends on the chip.
bool is_computable(const Tensor& tensor);
inline Tensor as_float(const Tensor& tensor) { return to_dtype(tensor, DType::FLOAT32); }

// Runs `compute` unless the output is empty or of a kind that aclnn cannot compute.
template <class Compute>
bool compute_output(const Tensor& out, const Compute& compute) {
  return out.numel() == 0 || (is_computable(out) && compute());
}

inline Tensor empty_like(const Tensor& tensor, const Shape& shape) {
  return Tensor::empty(shape, tensor.dtype(), tensor.device());
}
inline Tensor empty_like(const Tensor& tensor) { return empty_like(tensor, tensor.shape()); }

// A view if the tensor is contiguous, as outputs are.
Tensor reshaped(const Tensor& tensor, const Shape& shape);
// An undefined tensor, which aclnn gets as null, if there is none.
Tensor reshaped_float(const std::optional<Tensor>& tensor, const Shape& shape);
Tensor transposed(const Tensor& matrices);

bool fill_zero(const Tensor& out);
// The shape of `x` reduced over `axes`, which are kept with size 1.
Shape kept_shape(const Tensor& x, const IntArray& axes);
// Sums, or averages, over the axes in which `out` would broadcast to `x`.
bool sum_to(const Tensor& x, const Tensor& out);
bool average_to(const Tensor& x, const Tensor& out);
// With NumPy's rules for vectors and batches.
bool multiply_matrices(const Tensor& a, const Tensor& b, const Tensor& out);

}  // namespace oarlock::npu
