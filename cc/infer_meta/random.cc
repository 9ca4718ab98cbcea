#include <algorithm>
#include <cmath>

#include "cc/infer_meta/common.h"

namespace oarlock {

void UniformInferMeta(const IntArray& shape, DType dtype, double min, double max, TensorMeta* out) {
  OARLOCK_CHECK(min <= max && std::isfinite(max - min), ValueError,
                "min and max must be finite and in order, got ", min, " and ", max);
  *out = {shape, dtype_or(dtype, DType::FLOAT32)};
  OARLOCK_CHECK(std::max(-min, max) <= largest_finite(out->dtype), OverflowError, "the range from ",
                min, " to ", max, " does not fit in ", out->dtype);
}

void GaussianInferMeta(const IntArray& shape, double deviation, DType dtype, TensorMeta* out) {
  OARLOCK_CHECK(deviation >= 0, ValueError, "std must not be negative, got ", deviation);
  *out = {shape, dtype_or(dtype, DType::FLOAT32)};
}

void RandintInferMeta(const Scalar& low, const Scalar& high, const IntArray& shape, DType dtype,
                      TensorMeta* out) {
  OARLOCK_CHECK(low.is_integer() && high.is_integer(), TypeError,
                "low and high must be integers, got ", low, " and ", high);
  *out = {shape, dtype_or(dtype, DType::INT64)};
  if (!low.known() || !high.known()) return;
  const auto first = low.to<int64_t>();
  const auto end = high.to<int64_t>();
  OARLOCK_CHECK(first < end, ValueError, "low must be less than high, got ", low, " and ", high);
  OARLOCK_CHECK(first >= lowest_integer(out->dtype) && end - 1 <= highest_integer(out->dtype),
                OverflowError, "the range from ", low, " to ", high, " does not fit in ",
                out->dtype);
}

void RandpermInferMeta(const Scalar& n, DType dtype, TensorMeta* out) {
  *out = {{size_attribute("n", n)}, dtype_or(dtype, DType::INT64)};
  // A float holds one more than an integer of as many digits.
  const int64_t highest = highest_integer(out->dtype) + is_floating(out->dtype);
  OARLOCK_CHECK(!is_known(out->shape[0]) || out->shape[0] - 1 <= highest, OverflowError, out->dtype,
                " cannot hold every integer below ", n);
}

void BernoulliInferMeta(const TensorMeta& x, TensorMeta* out) { *out = x; }

void MultinomialInferMeta(const TensorMeta& x, const Scalar& num_samples, TensorMeta* out) {
  OARLOCK_CHECK(x.rank() == 1 || x.rank() == 2, ValueError, "x must be 1-d or 2-d, got the shape ",
                x.shape);
  *out = {x.shape, DType::INT64};
  out->shape.back() = size_attribute("num_samples", num_samples);
}

void DropoutInferMeta(const TensorMeta& x, double p, const IntArray& axis, TensorMeta* out,
                      TensorMeta* mask) {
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
