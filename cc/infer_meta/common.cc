#include "cc/infer_meta/common.h"

#include <algorithm>

namespace oarlock {

void check_float_dtype(const char* name, DType dtype) {
  OARLOCK_CHECK(dtype == DType::FLOAT32 || dtype == DType::FLOAT64, TypeError, name,
                " must be float32 or float64, got ", dtype);
}

void check_number_dtype(const char* name, DType dtype) {
  OARLOCK_CHECK(dtype == DType::FLOAT32 || dtype == DType::FLOAT64 || dtype == DType::INT32 ||
                    dtype == DType::INT64,
                TypeError, name, " must be int32, int64, float32 or float64, got ", dtype);
}

void check_index_dtype(const char* name, DType dtype) {
  OARLOCK_CHECK(dtype == DType::INT32 || dtype == DType::INT64, TypeError, name,
                " must be int32 or int64, got ", dtype);
}

void check_dtype_is(const char* name, DType dtype, DType expected) {
  OARLOCK_CHECK(dtype == expected, TypeError, name, " must be ", expected, ", got ", dtype);
}

void check_rank_is(const char* name, const TensorMeta& meta, size_t rank) {
  OARLOCK_CHECK(meta.rank() == rank, ValueError, name, " must be ", rank, "-d, got the shape ",
                meta.shape);
}

void check_rank_at_least(const char* name, const TensorMeta& meta, size_t rank) {
  OARLOCK_CHECK(meta.rank() >= rank, ValueError, name, " must be at least ", rank,
                "-d, got the shape ", meta.shape);
}

void check_shape_is(const char* name, const TensorMeta& meta, const Shape& expected) {
  OARLOCK_CHECK(shapes_agree(meta.shape, expected), ValueError, name, " must have the shape ",
                expected, ", got ", meta.shape);
}

void check_broadcasts_to(const char* name, const Shape& shape, const Shape& target) {
  const auto fits = [](int64_t from, int64_t to) { return from == 1 || dims_agree(from, to); };
  OARLOCK_CHECK(shape.size() <= target.size() &&
                    std::equal(shape.begin(), shape.end(), target.end() - shape.size(), fits),
                ValueError, name, " has the shape ", shape, ", which does not broadcast to ",
                target);
}

int64_t size_attribute(const char* name, const Scalar& value) {
  OARLOCK_CHECK(value.is_integer(), TypeError, name, " must be an integer, got ", value);
  const auto size = value.to<int64_t>();
  OARLOCK_CHECK(!value.known() || size >= 0, ValueError, name, " must not be negative, got ", size);
  return size;
}

Shape distinct_axes(const IntArray& axes, size_t rank) {
  Shape result;
  for (int64_t given : axes) {
    const int64_t axis = normalize_axis(given, rank);
    OARLOCK_CHECK(std::find(result.begin(), result.end(), axis) == result.end(), ValueError,
                  "axis ", axis, " is named twice in ", axes);
    result.push_back(axis);
  }
  return result;
}

void UnchangedInferMeta(const TensorMeta& x, TensorMeta* out) { *out = x; }

void UnchangedMultiInferMeta(const std::vector<TensorMeta>& x, std::vector<TensorMeta>* out) {
  *out = x;
}

}  // namespace oarlock
