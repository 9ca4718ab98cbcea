#include <algorithm>
#include <cmath>

#include "cc/infer_meta/common.h"

namespace oarlock {

void UniformInferMeta(const IntArray& shape, DType dtype, double min, double max, TensorMeta* out) {
  OARLOCK_CHECK(min <= max && std::isfinite(max - min), ValueError,
                "min and max must be finite and in order, got ", min, " and ", max);
  *out = {shape, dtype_or(dtype, DType::FLOAT32)};
  check_float_dtype("dtype", out->dtype);
}

void GaussianInferMeta(const IntArray& shape, double deviation, DType dtype, TensorMeta* out) {
  OARLOCK_CHECK(deviation >= 0, ValueError, "std must not be negative, got ", deviation);
  *out = {shape, dtype_or(dtype, DType::FLOAT32)};
  check_float_dtype("dtype", out->dtype);
}

void RandintInferMeta(const Scalar& low, const Scalar& high, const IntArray& shape, DType dtype,
                      TensorMeta* out) {
  OARLOCK_CHECK(low.is_integer() && high.is_integer(), TypeError,
                "low and high must be integers, got ", low, " and ", high);
  *out = {shape, dtype_or(dtype, DType::INT64)};
  check_index_dtype("dtype", out->dtype);
  if (!low.known() || !high.known()) return;
  const auto first = low.to<int64_t>();
  const auto end = high.to<int64_t>();
  OARLOCK_CHECK(first < end, ValueError, "low must be less than high, got ", low, " and ", high);
  OARLOCK_CHECK(out->dtype == DType::INT64 || (first >= INT32_MIN && end - 1 <= INT32_MAX),
                OverflowError, "the range from ", low, " to ", high, " does not fit in int32");
}

void RandpermInferMeta(const Scalar& n, DType dtype, TensorMeta* out) {
  *out = {{size_attribute("n", n)}, dtype_or(dtype, DType::INT64)};
  check_number_dtype("dtype", out->dtype);
  const int64_t exact_up_to = out->dtype == DType::FLOAT32 ? 1 << 24
                              : out->dtype == DType::INT32 ? INT32_MAX
                                                           : INT64_MAX;
  OARLOCK_CHECK(out->shape[0] <= exact_up_to, OverflowError, out->dtype,
                " cannot hold every integer below ", n);
}

void BernoulliInferMeta(const TensorMeta& x, TensorMeta* out) {
  check_float_dtype("x", x.dtype);
  *out = x;
}

void MultinomialInferMeta(const TensorMeta& x, const Scalar& num_samples, TensorMeta* out) {
  check_float_dtype("x", x.dtype);
  OARLOCK_CHECK(x.rank() == 1 || x.rank() == 2, ValueError, "x must be 1-d or 2-d, got the shape ",
                x.shape);
  *out = {x.shape, DType::INT64};
  out->shape.back() = size_attribute("num_samples", num_samples);
}

void DropoutInferMeta(const TensorMeta& x, double p, const IntArray& axis, TensorMeta* out,
                      TensorMeta* mask) {
  check_float_dtype("x", x.dtype);
  OARLOCK_CHECK(p >= 0 && p <= 1, ValueError, "p must be between 0 and 1, got ", p);
  *out = x;
  *mask = {x.shape, DType::BOOL};
  if (axis.empty()) return;
  const Shape varying = distinct_axes(axis, x.rank());
  for (size_t i = 0; i < x.rank(); ++i) {
    if (std::count(varying.begin(), varying.end(), static_cast<int64_t>(i)) == 0)
      mask->shape[i] = 1;
  }
}

}  // namespace oarlock
