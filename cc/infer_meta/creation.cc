#include <cmath>

#include "cc/infer_meta/common.h"

namespace oarlock {
namespace {

int64_t count_integer_steps(int64_t start, int64_t end, int64_t step) {
  if (step > 0 ? start >= end : start <= end) return 0;
  const __int128 span = static_cast<__int128>(end) - start;
  const __int128 count = (span + step + (step > 0 ? -1 : 1)) / step;
  OARLOCK_CHECK(count <= INT64_MAX, OverflowError, "the range from ", start, " to ", end,
                " has too many elements");
  return static_cast<int64_t>(count);
}

int64_t count_real_steps(double start, double end, double step) {
  OARLOCK_CHECK(std::isfinite(start) && std::isfinite(end) && std::isfinite(step), ValueError,
                "start, end and step must be finite, got ", start, ", ", end, " and ", step);
  const double count = std::ceil((end - start) / step);
  OARLOCK_CHECK(count < 0x1p63, OverflowError, "the range from ", start, " to ", end,
                " in steps of ", step, " has too many elements");
  return count > 0 ? static_cast<int64_t>(count) : 0;
}

}  // namespace

void FullInferMeta(const IntArray& shape, const Scalar& fill_value, DType dtype, TensorMeta* out) {
  *out = {shape, dtype_or(dtype, fill_value.is_bool() ? DType::BOOL : DType::FLOAT32)};
}

void FullLikeInferMeta(const TensorMeta& x, DType dtype, TensorMeta* out) {
  *out = {x.shape, dtype_or(dtype, x.dtype)};
}

void ArangeInferMeta(const Scalar& start, const Scalar& end, const Scalar& step, DType dtype,
                     TensorMeta* out) {
  const bool real = start.is_floating() || end.is_floating() || step.is_floating();
  *out = {{kUnknownDim}, dtype_or(dtype, real ? DType::FLOAT32 : DType::INT64)};
  OARLOCK_CHECK(!step.known() || step.to<double>() != 0, ValueError, "step must not be 0");
  if (!start.known() || !end.known() || !step.known()) return;
  out->shape[0] =
      real ? count_real_steps(start.to<double>(), end.to<double>(), step.to<double>())
           : count_integer_steps(start.to<int64_t>(), end.to<int64_t>(), step.to<int64_t>());
}

void LinspaceInferMeta(const Scalar& num, DType dtype, TensorMeta* out) {
  *out = {{size_attribute("num", num)}, dtype_or(dtype, DType::FLOAT32)};
}

void EyeInferMeta(const Scalar& num_rows, const IntArray& num_columns, DType dtype,
                  TensorMeta* out) {
  OARLOCK_CHECK(num_columns.size() <= 1, ValueError, "num_columns must be one number, got ",
                num_columns);
  const int64_t rows = size_attribute("num_rows", num_rows);
  *out = {{rows, num_columns.empty() ? rows : num_columns[0]}, dtype_or(dtype, DType::FLOAT32)};
}

void OneHotInferMeta(const TensorMeta& x, const Scalar& num_classes, TensorMeta* out) {
  *out = {x.shape, DType::FLOAT32};
  const bool from_data = num_classes.is_integer() && num_classes.to<int64_t>() == -1;
  out->shape.push_back(from_data ? kUnknownDim : size_attribute("num_classes", num_classes));
}

void ShapeInferMeta(const TensorMeta& input, TensorMeta* out) {
  *out = {{static_cast<int64_t>(input.rank())}, DType::INT64};
}

}  // namespace oarlock
