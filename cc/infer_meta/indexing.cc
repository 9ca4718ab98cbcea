#include <algorithm>

#include "cc/core/unknown_value_error.h"
#include "cc/infer_meta/common.h"
#include "cc/infer_meta/dtypes.h"

namespace oarlock {
namespace {

Shape indexed_shape(const TensorMeta& x, const std::vector<TensorMeta>& indices,
                    const IntArray& axes, int position) {
  OARLOCK_CHECK(!indices.empty() && indices.size() == axes.size(), ValueError,
                "there must be at least one index, and one for each axis; got ", indices.size(),
                " for the axes ", axes);
  Shape picked;
  Shape covered;
  for (size_t i = 0; i < indices.size(); ++i) {
    const TensorMeta& index = indices[i];
    const bool is_mask = index.dtype == DType::BOOL;
    const size_t first = normalize_axis(axes[i], x.rank());
    const size_t end = first + (is_mask ? index.rank() : 1);
    OARLOCK_CHECK(end <= x.rank(), IndexError, "too many indices for a tensor of shape ", x.shape);
    if (is_mask) {
      const Shape masked(x.shape.begin() + first, x.shape.begin() + end);
      OARLOCK_CHECK(shapes_agree(index.shape, masked), IndexError, "a mask of shape ", index.shape,
                    " does not match ", x.shape, " from axis ", first);
    } else {
      check_dtype_among("an index that is not a mask", index.dtype, kIndexDTypes);
    }
    for (size_t axis = first; axis < end; ++axis) covered.push_back(static_cast<int64_t>(axis));
    picked = broadcast_shapes(picked, is_mask ? Shape{kUnknownDim} : index.shape);
  }
  distinct_axes(covered, x.rank());

  Shape shape;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (std::count(covered.begin(), covered.end(), static_cast<int64_t>(axis)) == 0) {
      shape.push_back(x.shape[axis]);
    }
  }
  OARLOCK_CHECK(position >= 0 && static_cast<size_t>(position) <= shape.size(), IndexError,
                "position must be from 0 to ", shape.size(), ", got ", position);
  for (int64_t size : picked) shape.insert(shape.begin() + position++, size);
  return shape;
}

Shape coordinate_shape(const TensorMeta& x, const TensorMeta& index) {
  check_rank_at_least("index", index, 1);
  const int64_t depth = index.shape.back();
  OARLOCK_CHECK(is_known(depth), UnknownValueError,
                "the last size of index must be a constant, got the shape ", index.shape);
  OARLOCK_CHECK(static_cast<size_t>(depth) <= x.rank(), ValueError,
                "the last size of index must be at most the rank of ", x.shape, "; got the shape ",
                index.shape);
  Shape shape(index.shape.begin(), index.shape.end() - 1);
  shape.append(x.shape.begin() + depth, x.shape.end());
  return shape;
}

Shape along_axis_shape(const TensorMeta& arr, const TensorMeta& indices, int axis, bool broadcast) {
  check_rank_is("indices", indices, arr.rank());
  const size_t along = normalize_axis(axis, arr.rank());
  Shape shape = indices.shape;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (i == along) continue;
    const int64_t size = arr.shape[i];
    const bool fits = broadcast ? size == 1 || shape[i] == 1 || dims_agree(size, shape[i])
                                : !is_known(size) || shape[i] <= size;
    OARLOCK_CHECK(fits, ValueError, "indices of shape ", indices.shape, " do not fit ", arr.shape,
                  " on axis ", i);
    if (broadcast) shape[i] = broadcast_shapes({size}, {shape[i]})[0];
  }
  return shape;
}

}  // namespace

void IndexInferMeta(const TensorMeta& x, const std::vector<TensorMeta>& indices,
                    const IntArray& axes, int position, TensorMeta* out) {
  *out = {indexed_shape(x, indices, axes, position), x.dtype};
}

void IndexPutInferMeta(const TensorMeta& x, const std::vector<TensorMeta>& indices,
                       const TensorMeta& value, const IntArray& axes, int position, bool accumulate,
                       TensorMeta* out) {
  if (accumulate) check_dtype_among("x", x.dtype, kNumberDTypes);
  check_broadcasts_to("value", value.shape, indexed_shape(x, indices, axes, position));
  *out = x;
}

void GatherInferMeta(const TensorMeta& x, const TensorMeta& index, int axis, TensorMeta* out) {
  check_rank_at_least("x", x, 1);
  OARLOCK_CHECK(index.rank() <= 1 || (index.rank() == 2 && dims_agree(index.shape[1], 1)),
                ValueError, "index must be 0-d, 1-d or one column, got the shape ", index.shape);
  *out = x;
  int64_t* size = out->shape.begin() + normalize_axis(axis, x.rank());
  if (index.rank() == 0) {
    out->shape.erase(size);
  } else {
    *size = index.shape[0];
  }
}

void IndexSelectInferMeta(const TensorMeta& x, const TensorMeta& index, int axis, TensorMeta* out) {
  check_rank_is("index", index, 1);
  GatherInferMeta(x, index, axis, out);
}

void GatherNdInferMeta(const TensorMeta& x, const TensorMeta& index, TensorMeta* out) {
  *out = {coordinate_shape(x, index), x.dtype};
}

void ScatterInferMeta(const TensorMeta& x, const TensorMeta& index, const TensorMeta& updates,
                      bool overwrite, TensorMeta* out) {
  if (!overwrite) check_dtype_among("x", x.dtype, kNumberDTypes);
  TensorMeta rows;
  GatherInferMeta(x, index, 0, &rows);
  check_dtype_is("updates", updates.dtype, x.dtype);
  check_shape_is("updates", updates, rows.shape);
  *out = x;
}

void ScatterNdAddInferMeta(const TensorMeta& x, const TensorMeta& index, const TensorMeta& updates,
                           TensorMeta* out) {
  check_dtype_is("updates", updates.dtype, x.dtype);
  check_shape_is("updates", updates, coordinate_shape(x, index));
  *out = x;
}

void TakeAlongAxisInferMeta(const TensorMeta& arr, const TensorMeta& indices, int axis,
                            bool broadcast, TensorMeta* out) {
  *out = {along_axis_shape(arr, indices, axis, broadcast), arr.dtype};
}

void PutAlongAxisInferMeta(const TensorMeta& arr, const TensorMeta& indices,
                           const TensorMeta& values, int axis, const std::string& reduce,
                           bool broadcast, TensorMeta* out) {
  OARLOCK_CHECK(reduce == "assign" || reduce == "add", ValueError,
                "reduce must be assign or add, got '", reduce, "'");
  if (reduce == "add") check_dtype_among("arr", arr.dtype, kNumberDTypes);
  check_broadcasts_to("values", values.shape, along_axis_shape(arr, indices, axis, broadcast));
  *out = arr;
}

void EmbeddingInferMeta(const TensorMeta& x, const TensorMeta& weight, const IntArray& padding_idx,
                        TensorMeta* out) {
  check_rank_is("weight", weight, 2);
  OARLOCK_CHECK(padding_idx.size() <= 1, ValueError, "padding_idx must be one number, got ",
                padding_idx);
  const int64_t rows = weight.shape[0];
  for (int64_t row : padding_idx) {
    OARLOCK_CHECK(!is_known(row) || !is_known(rows) || (row >= -rows && row < rows), IndexError,
                  "padding_idx ", row, " is out of range for ", rows, " rows");
  }
  *out = {x.shape, weight.dtype};
  out->shape.push_back(weight.shape[1]);
}

}  // namespace oarlock
