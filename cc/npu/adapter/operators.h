// The aclnn operators that oarlock calls. Outputs are the last tensors unless a comment says not.
// An int8_t is the cubeMathType, which cc/npu/chip.h chooses.
#pragma once

#include "cc/npu/adapter/aclnn.h"

namespace oarlock::npu::aclnn {

// self + alpha * other, self - alpha * other, and other - alpha * self: (self, other, alpha, out)
OARLOCK_ACLNN_OPERATOR(Add, Tensor, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(Sub, Tensor, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(Adds, Tensor, Scalar, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(Subs, Tensor, Scalar, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(Rsubs, Tensor, Scalar, Scalar, Tensor);

OARLOCK_ACLNN_OPERATOR(Mul, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Div, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(FloorDivide, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(RemainderTensorTensor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(PowTensorTensor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Atan2, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Maximum, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Minimum, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(EqTensor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(NeTensor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(LtTensor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(LeTensor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(GtTensor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(GeTensor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(LogicalAnd, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(LogicalOr, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(LogicalXor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(BitwiseAndTensor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(BitwiseOrTensor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(BitwiseXorTensor, Tensor, Tensor, Tensor);

OARLOCK_ACLNN_OPERATOR(Muls, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(Divs, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(PowTensorScalar, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(EqScalar, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(NeScalar, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(LtScalar, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(LeScalar, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(GtScalar, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(GeScalar, Tensor, Scalar, Tensor);

OARLOCK_ACLNN_OPERATOR(Neg, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Abs, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Sign, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Floor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Ceil, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Trunc, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Round, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Reciprocal, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Sqrt, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Rsqrt, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Exp, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Expm1, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Log, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Log2, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Log10, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Log1p, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Sin, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Cos, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Tan, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Asin, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Acos, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Atan, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Sinh, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Cosh, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Tanh, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Erf, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Sigmoid, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Silu, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Relu, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(IsFinite, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(LogicalNot, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(BitwiseNot, Tensor, Tensor);
// (x, 1 for the tanh formula or 0, out). The first versions of GELU and its gradient are left out:
// their header and their users disagree about which formula they compute.
OARLOCK_ACLNN_OPERATOR(GeluV2, Tensor, int64_t, Tensor);
// (self, lowest, highest, out)
OARLOCK_ACLNN_OPERATOR(Clamp, Tensor, Scalar, Scalar, Tensor);
// (condition, self, other, out)
OARLOCK_ACLNN_OPERATOR(SWhere, Tensor, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Cast, Tensor, DType, Tensor);

// These write to their first argument.
OARLOCK_ACLNN_OPERATOR(InplaceAdd, Tensor, Tensor, Scalar);
OARLOCK_ACLNN_OPERATOR(InplaceCopy, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(InplaceFillScalar, Tensor, Scalar);
OARLOCK_ACLNN_OPERATOR(InplaceZero, Tensor);
// (self, indices, values, accumulate, unsafe)
OARLOCK_ACLNN_OPERATOR(IndexPutImpl, Tensor, TensorList, Tensor, bool, bool);

// (start, end, step, out)
OARLOCK_ACLNN_OPERATOR(Arange, Scalar, Scalar, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(Cat, TensorList, int64_t, Tensor);
OARLOCK_ACLNN_OPERATOR(Stack, TensorList, int64_t, Tensor);
OARLOCK_ACLNN_OPERATOR(Tril, Tensor, int64_t, Tensor);
OARLOCK_ACLNN_OPERATOR(Triu, Tensor, int64_t, Tensor);

// (self, axis, index, out)
OARLOCK_ACLNN_OPERATOR(IndexSelect, Tensor, int64_t, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(Gather, Tensor, int64_t, Tensor, Tensor);
// (self, axis, index, source, out), and the same with a factor for the source
OARLOCK_ACLNN_OPERATOR(ScatterAdd, Tensor, int64_t, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(IndexAdd, Tensor, int64_t, Tensor, Tensor, Scalar, Tensor);
// (weight, indices, out)
OARLOCK_ACLNN_OPERATOR(Embedding, Tensor, Tensor, Tensor);

// (self, axes or axis, keep them, perhaps a dtype, out)
OARLOCK_ACLNN_OPERATOR(ReduceSum, Tensor, IntArray, bool, DType, Tensor);
OARLOCK_ACLNN_OPERATOR(Mean, Tensor, IntArray, bool, DType, Tensor);
OARLOCK_ACLNN_OPERATOR(Amax, Tensor, IntArray, bool, Tensor);
OARLOCK_ACLNN_OPERATOR(Amin, Tensor, IntArray, bool, Tensor);
OARLOCK_ACLNN_OPERATOR(All, Tensor, IntArray, bool, Tensor);
OARLOCK_ACLNN_OPERATOR(Any, Tensor, IntArray, bool, Tensor);
OARLOCK_ACLNN_OPERATOR(ArgMax, Tensor, int64_t, bool, Tensor);
OARLOCK_ACLNN_OPERATOR(ArgMin, Tensor, int64_t, bool, Tensor);
// (self, axis, exclusive, reverse, out)
OARLOCK_ACLNN_OPERATOR(CumsumV2, Tensor, int64_t, bool, bool, Tensor);
// (self, stable, axis, descending, values, indices)
OARLOCK_ACLNN_OPERATOR(Sort, Tensor, bool, int64_t, bool, Tensor, Tensor);
// (self, k, axis, largest, sorted, values, indices)
OARLOCK_ACLNN_OPERATOR(Topk, Tensor, int64_t, int64_t, bool, bool, Tensor, Tensor);

// (shape, chance of dropping, seed, offset, bits), and (self, bits, chance of dropping, out)
OARLOCK_ACLNN_OPERATOR(DropoutGenMask, IntArray, double, int64_t, int64_t, Tensor);
OARLOCK_ACLNN_OPERATOR(DropoutDoMask, Tensor, Tensor, double, Tensor);

OARLOCK_ACLNN_OPERATOR(Matmul, Tensor, Tensor, Tensor, int8_t);
OARLOCK_ACLNN_OPERATOR(Mm, Tensor, Tensor, Tensor, int8_t);
OARLOCK_ACLNN_OPERATOR(BatchMatMul, Tensor, Tensor, Tensor, int8_t);
// beta * self + alpha * (a @ b): (self, a, b, beta, alpha, out)
OARLOCK_ACLNN_OPERATOR(Addmm, Tensor, Tensor, Tensor, Scalar, Scalar, Tensor, int8_t);
// (input, weight, bias, stride, padding, dilation, transposed, output padding, groups, out)
OARLOCK_ACLNN_OPERATOR(Convolution, Tensor, Tensor, Tensor, IntArray, IntArray, IntArray, bool,
                       IntArray, int64_t, Tensor, int8_t);
// (self, kernel, stride, padding, dilation, ceil mode, out, indices)
OARLOCK_ACLNN_OPERATOR(MaxPool2dWithIndices, Tensor, IntArray, IntArray, IntArray, IntArray, bool,
                       Tensor, Tensor);
// (self, kernel, stride, padding, ceil mode, count the padding, divisor or 0, out)
OARLOCK_ACLNN_OPERATOR(AvgPool2d, Tensor, IntArray, IntArray, IntArray, bool, bool, int64_t, int8_t,
                       Tensor);
OARLOCK_ACLNN_OPERATOR(AdaptiveAvgPool2d, Tensor, IntArray, Tensor);

OARLOCK_ACLNN_OPERATOR(Softmax, Tensor, int64_t, Tensor);
OARLOCK_ACLNN_OPERATOR(LogSoftmax, Tensor, int64_t, Tensor);
// (input, normalized shape, weight, bias, epsilon, out, mean, 1 / deviation)
OARLOCK_ACLNN_OPERATOR(LayerNorm, Tensor, IntArray, Tensor, Tensor, double, Tensor, Tensor, Tensor);
// (input, weight, bias, running mean, running variance, training, momentum, epsilon, out, mean,
// spread). The running values are updated in place.
OARLOCK_ACLNN_OPERATOR(BatchNorm, Tensor, Tensor, Tensor, Tensor, Tensor, bool, double, double,
                       Tensor, Tensor, Tensor);
// (x, weight, epsilon, out, 1 / root mean square)
OARLOCK_ACLNN_OPERATOR(RmsNorm, Tensor, Tensor, double, Tensor, Tensor);
// (log-probabilities, target, weight, reduction, ignored target, out, total weight)
OARLOCK_ACLNN_OPERATOR(NLLLoss, Tensor, Tensor, Tensor, int64_t, int64_t, Tensor, Tensor);
// (query, key, value, bias, dropout mask, padding mask, mask, prefix, scale, chance of keeping,
// tokens before, tokens after, heads, layout, precision, sparse mode, max, sum, unused, out)
OARLOCK_ACLNN_OPERATOR(FlashAttentionScore, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor,
                       std::optional<IntArray>, double, double, int64_t, int64_t, int64_t,
                       const char*, int64_t, int64_t, Tensor, Tensor, Tensor, Tensor);
// In place: (parameter, two moments, largest second moment, gradient, step, rate, two betas, decay,
// epsilon, AMSGrad, maximize)
OARLOCK_ACLNN_OPERATOR(ApplyAdamWV2, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, float, float,
                       float, float, float, bool, bool);

// Each starts with the output's gradient, then what the forward pass saved.
OARLOCK_ACLNN_OPERATOR(ThresholdBackward, Tensor, Tensor, Scalar, Tensor);
OARLOCK_ACLNN_OPERATOR(TanhBackward, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(SigmoidBackward, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(SiluBackward, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(AdaptiveAvgPool2dBackward, Tensor, Tensor, Tensor);
OARLOCK_ACLNN_OPERATOR(GeluBackwardV2, Tensor, Tensor, const char*, Tensor);
OARLOCK_ACLNN_OPERATOR(SoftmaxBackward, Tensor, Tensor, int64_t, Tensor);
OARLOCK_ACLNN_OPERATOR(LogSoftmaxBackward, Tensor, Tensor, int64_t, Tensor);
// (gradient, input, normalized shape, mean, 1 / deviation, weight, bias, mask, three outputs)
OARLOCK_ACLNN_OPERATOR(LayerNormBackward, Tensor, Tensor, IntArray, Tensor, Tensor, Tensor, Tensor,
                       OutputMask, Tensor, Tensor, Tensor);
// (gradient, input, weight, running mean, running variance, mean, spread, training, epsilon, mask,
// three outputs)
OARLOCK_ACLNN_OPERATOR(BatchNormBackward, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor,
                       bool, double, OutputMask, Tensor, Tensor, Tensor);
// (gradient, x, 1 / root mean square, weight, two outputs)
OARLOCK_ACLNN_OPERATOR(RmsNormGrad, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor);
// (gradient, indices, rows, padding row, scale by frequency, out)
OARLOCK_ACLNN_OPERATOR(EmbeddingDenseBackward, Tensor, Tensor, uint64_t, uint64_t, bool, Tensor);
// (gradient, input, weight, bias shape, stride, padding, dilation, transposed, output padding,
// groups, mask, three outputs)
OARLOCK_ACLNN_OPERATOR(ConvolutionBackward, Tensor, Tensor, Tensor, IntArray, IntArray, IntArray,
                       IntArray, bool, IntArray, int, OutputMask, int8_t, Tensor, Tensor, Tensor);
// The rest of these are as in the forward call.
OARLOCK_ACLNN_OPERATOR(AvgPool2dBackward, Tensor, Tensor, IntArray, IntArray, IntArray, bool, bool,
                       int64_t, int8_t, Tensor);
OARLOCK_ACLNN_OPERATOR(NLLLossBackward, Tensor, Tensor, Tensor, Tensor, int64_t, int64_t, Tensor,
                       Tensor);

// (query, key, value, gradient, bias, dropout mask, padding mask, mask, max, sum, unused, out),
// then the forward call's from its prefix to its sparse mode, then three outputs and one that is
// unused.
OARLOCK_ACLNN_OPERATOR(FlashAttentionScoreGrad, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor,
                       Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, std::optional<IntArray>,
                       double, double, int64_t, int64_t, int64_t, const char*, int64_t, int64_t,
                       Tensor, Tensor, Tensor, Tensor);

}  // namespace oarlock::npu::aclnn
