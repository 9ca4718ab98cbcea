// Checks that many shape rules share. `name` is the argument's, for the error.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cc/core/errors.h"
#include "cc/core/scalar.h"
#include "cc/core/tensor_meta.h"

namespace oarlock {

void check_float_dtype(const char* name, DType dtype);   // float32 or float64
void check_number_dtype(const char* name, DType dtype);  // Those, int32 or int64
void check_index_dtype(const char* name, DType dtype);   // int32 or int64
void check_dtype_is(const char* name, DType dtype, DType expected);
void check_rank_is(const char* name, const TensorMeta& meta, size_t rank);
void check_rank_at_least(const char* name, const TensorMeta& meta, size_t rank);
void check_shape_is(const char* name, const TensorMeta& meta, const Shape& expected);
void check_broadcasts_to(const char* name, const Shape& shape, const Shape& target);

// A size given as a number: a non-negative integer, or unknown.
int64_t size_attribute(const char* name, const Scalar& value);

// Normalises each axis, and refuses repeats.
Shape distinct_axes(const IntArray& axes, size_t rank);

// Of two sizes that agree, the better known.
constexpr int64_t merge_dims(int64_t a, int64_t b) { return is_known(a) ? a : b; }

constexpr DType dtype_or(DType dtype, DType fallback) {
  return dtype == DType::UNDEFINED ? fallback : dtype;
}

}  // namespace oarlock
