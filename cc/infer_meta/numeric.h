// What the rules of the numeric ops share with their kernels.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cc/core/tensor_meta.h"

namespace oarlock {

// The dtype in which two tensors are combined. As in PyTorch and Paddle, a tensor with no
// dimensions widens the other only if it is of a higher kind (bool, integer, floating). A number
// is weaker still.
DType result_type(const TensorMeta& x, const TensorMeta& y);

// The same, except that integers are never narrowed, which could change the answer.
DType comparison_type(const TensorMeta& x, const TensorMeta& y);

constexpr DType floating_type(DType dtype) { return is_floating(dtype) ? dtype : DType::FLOAT32; }

// A set of axes: bit i stands for axis i.
using AxisSet = uint64_t;
constexpr bool has_axis(AxisSet axes, size_t axis) { return (axes >> axis & 1) != 0; }

// An empty list means every axis. Throws for one that is out of range or repeated.
AxisSet reduced_axes(const IntArray& axis, size_t rank);
Shape reduced_shape(const Shape& shape, AxisSet axes, bool keepdim);
// How many elements each result is made from.
int64_t reduced_count(const Shape& shape, AxisSet axes);

enum class LossReduction : uint8_t { kNone, kSum, kMean };
LossReduction parse_loss_reduction(const std::string& name);

enum class Activation : uint8_t { kNone, kRelu, kTanh, kSigmoid, kGelu, kGeluTanh, kSilu };
Activation parse_activation(const std::string& name);
// The name of the activation that is the op called `op`, with that value for its flag. Null if
// fused_linear_activation has no such activation.
const char* activation_name(std::string_view op, bool flag);
// Whether the gradient needs the activation's input, and not just its result.
constexpr bool needs_input(Activation activation) { return activation >= Activation::kGelu; }

}  // namespace oarlock
