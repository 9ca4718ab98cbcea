// The aclnn operators that oarlock calls. Outputs are the last tensors unless a comment says not.
#pragma once

#include "cc/npu/adapter/aclnn.h"

namespace oarlock::npu::aclnn {

// The matrix products' last argument. Every other mode lets the chip lower the precision.
inline constexpr int8_t kKeepPrecision = 0;

// self + alpha * other, and self - alpha * other: (self, other, alpha, out)
OARLOCK_ACLNN_OPERATOR(Add, Tensor, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(Sub, Tensor, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(Adds, Tensor, Scalar, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(Subs, Tensor, Scalar, Scalar, Tensor);

OARLOCK_ACLNN_OPERATOR(Mul, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Div, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Muls, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(Divs, Tensor, Scalar, Tensor);

// These write to their first argument.
OARLOCK_ACLNN_OPERATOR(InplaceAdd, Tensor, Tensor, Scalar);
OARLOCK_ACLNN_OPERATOR(InplaceCopy, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(InplaceFillScalar, Tensor, Scalar);
OARLOCK_ACLNN_OPERATOR(InplaceZero, Tensor);

OARLOCK_ACLNN_OPERATOR(Cast, Tensor, DType, Tensor);
OARLOCK_ACLNN_OPERATOR(Neg, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Exp, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Log, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Sqrt, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Tanh, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Sigmoid, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Relu, Tensor, Tensor);
// (x, 1 for the tanh formula or 0, out). The first versions of GELU and its gradient are left out:
// their header and their users disagree about which formula they compute.
OARLOCK_ACLNN_OPERATOR(GeluV2, Tensor, int64_t, Tensor);

OARLOCK_ACLNN_OPERATOR(Matmul, Tensor, Tensor, Tensor, int8_t);
OARLOCK_ACLNN_OPERATOR(Mm, Tensor, Tensor, Tensor, int8_t);
OARLOCK_ACLNN_OPERATOR(BatchMatMul, Tensor, Tensor, Tensor, int8_t);

// (self, axes, keep them, dtype, out)
OARLOCK_ACLNN_OPERATOR(ReduceSum, Tensor, IntArray, bool, DType, Tensor);
OARLOCK_ACLNN_OPERATOR(Mean, Tensor, IntArray, bool, DType, Tensor);
OARLOCK_ACLNN_OPERATOR(Softmax, Tensor, int64_t, Tensor);
OARLOCK_ACLNN_OPERATOR(LogSoftmax, Tensor, int64_t, Tensor);
// (input, normalized shape, weight, bias, epsilon, out, mean, 1 / deviation)
OARLOCK_ACLNN_OPERATOR(LayerNorm, Tensor, IntArray, Tensor, Tensor, double, Tensor, Tensor, Tensor);
// (weight, indices, out)
OARLOCK_ACLNN_OPERATOR(Embedding, Tensor, Tensor, Tensor);

// Each starts with the output's gradient, then what the forward pass saved.
OARLOCK_ACLNN_OPERATOR(ThresholdBackward, Tensor, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(TanhBackward, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(SigmoidBackward, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(GeluBackwardV2, Tensor, Tensor, const char*, Tensor);
OARLOCK_ACLNN_OPERATOR(SoftmaxBackward, Tensor, Tensor, int64_t, Tensor);
OARLOCK_ACLNN_OPERATOR(LogSoftmaxBackward, Tensor, Tensor, int64_t, Tensor);
// (gradient, input, normalized shape, mean, 1 / deviation, weight, bias, mask, three outputs)
OARLOCK_ACLNN_OPERATOR(LayerNormBackward, Tensor, Tensor, IntArray, Tensor, Tensor, Tensor, Tensor,
                       OutputMask, Tensor, Tensor, Tensor);
// (gradient, indices, rows, padding row, scale by frequency, out)
OARLOCK_ACLNN_OPERATOR(EmbeddingDenseBackward, Tensor, Tensor, uint64_t, uint64_t, bool, Tensor);

}  // namespace oarlock::npu::aclnn
