#include "cc/kernels/npu/common.h"

#include <utility>

#include "cc/infer_meta/numeric.h"

namespace oarlock::npu {
namespace {

constexpr size_t kMaxMatmulRank = 6;

bool reduce_to(const aclnn::Operator<Tensor, IntArray, bool, DType, Tensor>& op, const Tensor& x,
               const Tensor& out) {
  if (!is_computable(x)) return false;
  if (x.numel() == out.numel()) {
    copy_into(reshaped(out, x.shape()), x);
    return true;
  }
  Shape kept = x.shape();
  IntArray axes;
  for (size_t axis = 0, lead = x.rank() - out.rank(); axis < x.rank(); ++axis) {
    if (axis >= lead && out.shape()[axis - lead] == kept[axis]) continue;
    kept[axis] = 1;
    axes.push_back(axis);
  }
  return launch(op, x, axes, true, out.dtype(), reshaped(out, kept));
}

}  // namespace

bool is_computable(const Tensor& tensor) {
  return tensor.dtype() == DType::FLOAT32 && tensor.numel() > 0 && tensor.rank() <= aclnn::kMaxRank;
}

Tensor reshaped(const Tensor& tensor, const Shape& shape) {
  const Tensor dense = contiguous(tensor);
  return dense.as_strided(shape, contiguous_strides(shape), dense.offset());
}

Tensor reshaped_float(const std::optional<Tensor>& tensor, const Shape& shape) {
  return tensor ? reshaped(as_float(*tensor), shape) : Tensor();
}

Tensor transposed(const Tensor& matrices) {
  const size_t rank = matrices.rank();
  if (rank < 2) return matrices;
  Shape shape = matrices.shape();
  Shape strides = matrices.strides();
  std::swap(shape[rank - 2], shape[rank - 1]);
  std::swap(strides[rank - 2], strides[rank - 1]);
  return matrices.as_strided(shape, strides, matrices.offset());
}

bool fill_zero(const Tensor& out) {
  return out.numel() == 0 || launch(aclnn::kInplaceZero, reshaped(out, {out.numel()}));
}

Shape kept_shape(const Tensor& x, const IntArray& axes) {
  return reduced_shape(x.shape(), reduced_axes(axes, x.rank()), true);
}

bool sum_to(const Tensor& x, const Tensor& out) {
  return x.numel() == 0 ? fill_zero(out) : reduce_to(aclnn::kReduceSum, x, out);
}

bool average_to(const Tensor& x, const Tensor& out) { return reduce_to(aclnn::kMean, x, out); }

bool multiply_matrices(const Tensor& a, const Tensor& b, const Tensor& out) {
  if (a.numel() == 0 || b.numel() == 0) return fill_zero(out);
  if (a.rank() > kMaxMatmulRank || b.rank() > kMaxMatmulRank) return false;
  const bool plain = a.rank() == 2 && b.rank() == 2;
  const bool batched = a.rank() == 3 && b.rank() == 3 && a.size(0) == b.size(0);
  const auto& op = plain ? aclnn::kMm : batched ? aclnn::kBatchMatMul : aclnn::kMatmul;
  return launch(op, as_float(a), as_float(b), out, aclnn::kKeepPrecision);
}

}  // namespace oarlock::npu
