#include "cc/infer_meta/common.h"
#include "cc/infer_meta/numeric.h"

namespace oarlock {
namespace {

void set_reduced(const TensorMeta& x, const IntArray& axis, bool keepdim, DType dtype,
                 TensorMeta* out) {
  *out = {reduced_shape(x.shape, reduced_axes(axis, x.rank()), keepdim), dtype};
}

}  // namespace

AxisSet reduced_axes(const IntArray& axis, size_t rank) {
  AxisSet axes = axis.empty() ? ~AxisSet{0} : 0;
  for (int64_t each : distinct_axes(axis, rank)) axes |= AxisSet{1} << each;
  return axes;
}

Shape reduced_shape(const Shape& shape, AxisSet axes, bool keepdim) {
  Shape result;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(axes, axis)) {
      result.push_back(shape[axis]);
    } else if (keepdim) {
      result.push_back(1);
    }
  }
  return result;
}

int64_t reduced_count(const Shape& shape, AxisSet axes) {
  return numel_of(reduced_shape(shape, ~axes, false));
}

void SumInferMeta(const TensorMeta& x, const IntArray& axis, DType dtype, bool keepdim,
                  TensorMeta* out) {
  const DType natural = is_floating(x.dtype) ? x.dtype : DType::INT64;
  set_reduced(x, axis, keepdim, dtype_or(dtype, natural), out);
}

void ProdInferMeta(const TensorMeta& x, const IntArray& axis, bool keepdim, DType dtype,
                   TensorMeta* out) {
  SumInferMeta(x, axis, dtype, keepdim, out);
}

void FloatReduceInferMeta(const TensorMeta& x, const IntArray& axis, bool keepdim,
                          TensorMeta* out) {
  set_reduced(x, axis, keepdim, floating_type(x.dtype), out);
}

void LogicalReduceInferMeta(const TensorMeta& x, const IntArray& axis, bool keepdim,
                            TensorMeta* out) {
  set_reduced(x, axis, keepdim, DType::BOOL, out);
}

void ExtremumInferMeta(const TensorMeta& x, const IntArray& axis, bool keepdim, TensorMeta* out) {
  OARLOCK_CHECK(reduced_count(x.shape, reduced_axes(axis, x.rank())) != 0, ValueError,
                "there is no element to choose: x has shape ", x.shape, " and axis is ", axis);
  set_reduced(x, axis, keepdim, x.dtype, out);
}

void ArgExtremumInferMeta(const TensorMeta& x, const IntArray& axis, bool keepdim, DType dtype,
                          TensorMeta* out) {
  OARLOCK_CHECK(axis.size() <= 1, ValueError, "expected one axis or None, got ", axis);
  OARLOCK_CHECK(dtype != DType::UNDEFINED, TypeError, "dtype must be given");
  ExtremumInferMeta(x, axis, keepdim, out);
  const int64_t count = reduced_count(x.shape, reduced_axes(axis, x.rank()));
  OARLOCK_CHECK(!is_known(count) || count - 1 <= highest_integer(dtype), OverflowError,
                "an index among ", count, " elements may not fit in ", dtype);
  out->dtype = dtype;
}

}  // namespace oarlock
