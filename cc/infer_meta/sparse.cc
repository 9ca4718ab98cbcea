#include "cc/core/unknown_value_error.h"
#include "cc/infer_meta/common.h"

namespace oarlock {
namespace {

void check_sparse(const char* name, const TensorMeta& meta) {
  OARLOCK_CHECK(meta.layout != Layout::STRIDED, TypeError, name, " must be sparse, got ", meta);
}

void check_layout(const char* name, const TensorMeta& meta, Layout layout) {
  OARLOCK_CHECK(meta.layout == layout, TypeError, name, " must have the layout ", layout, ", got ",
                meta.layout);
}

void check_index_part(const char* name, const TensorMeta& meta, size_t rank) {
  check_layout(name, meta, Layout::STRIDED);
  check_rank_is(name, meta, rank);
}

void check_sparse_dim(int64_t sparse_dim, const Shape& shape) {
  OARLOCK_CHECK(is_known(sparse_dim), UnknownValueError,
                "the number of sparse axes must be a constant");
  OARLOCK_CHECK(sparse_dim >= 1 && static_cast<size_t>(sparse_dim) <= shape.size(), ValueError,
                "the number of sparse axes must be from 1 to the rank of ", shape, ", got ",
                sparse_dim);
}

Shape values_shape(const Shape& shape, int64_t sparse_dim, int64_t entries) {
  check_sparse_dim(sparse_dim, shape);
  Shape result{entries};
  result.append(shape.begin() + sparse_dim, shape.end());
  return result;
}

void check_values(const TensorMeta& values, const Shape& expected) {
  check_layout("values", values, Layout::STRIDED);
  check_shape_is("values", values, expected);
}

}  // namespace

void SparseCooTensorInferMeta(const TensorMeta& indices, const TensorMeta& values,
                              const IntArray& shape, TensorMeta* out) {
  check_index_part("indices", indices, 2);
  check_values(values, values_shape(shape, indices.shape[0], indices.shape[1]));
  *out = {shape, values.dtype, Layout::SPARSE_COO};
}

void SparseCsrTensorInferMeta(const TensorMeta& crows, const TensorMeta& cols,
                              const TensorMeta& values, const IntArray& shape, TensorMeta* out) {
  OARLOCK_CHECK(shape.size() == 2, ValueError, "a CSR tensor is a matrix, got the shape ", shape);
  check_index_part("crows", crows, 1);
  check_index_part("cols", cols, 1);
  numel_of(shape);
  check_shape_is("crows", crows, {add_dims(shape[0], 1)});
  check_values(values, cols.shape);
  *out = {shape, values.dtype, Layout::SPARSE_CSR};
}

void SparseToDenseInferMeta(const TensorMeta& x, TensorMeta* out) {
  check_sparse("x", x);
  *out = {x.shape, x.dtype};
}

void SparseToCooInferMeta(const TensorMeta& x, int sparse_dim, TensorMeta* out) {
  check_sparse_dim(sparse_dim, x.shape);
  *out = {x.shape, x.dtype, Layout::SPARSE_COO};
}

void SparseToCsrInferMeta(const TensorMeta& x, TensorMeta* out) {
  check_rank_is("x", x, 2);
  *out = {x.shape, x.dtype, Layout::SPARSE_CSR};
}

void SparseValuesInferMeta(const TensorMeta& x, int sparse_dim, TensorMeta* out) {
  check_sparse("x", x);
  *out = {values_shape(x.shape, sparse_dim, kUnknownDim), x.dtype};
}

void SparseIndicesInferMeta(const TensorMeta& x, TensorMeta* out) {
  check_layout("x", x, Layout::SPARSE_COO);
  *out = {{kUnknownDim, kUnknownDim}, DType::INT64};
}

void SparseCrowsInferMeta(const TensorMeta& x, TensorMeta* out) {
  check_layout("x", x, Layout::SPARSE_CSR);
  *out = {{add_dims(x.size(0), 1)}, DType::INT64};
}

void SparseColsInferMeta(const TensorMeta& x, TensorMeta* out) {
  check_layout("x", x, Layout::SPARSE_CSR);
  *out = {{kUnknownDim}, DType::INT64};
}

void SparseReluInferMeta(const TensorMeta& x, TensorMeta* out) {
  check_sparse("x", x);
  *out = x;
}

void SparseAddInferMeta(const TensorMeta& x, const TensorMeta& y, TensorMeta* out) {
  check_sparse("x", x);
  check_layout("y", y, x.layout);
  check_dtype_is("y", y.dtype, x.dtype);
  check_shape_is("y", y, x.shape);
  *out = x;
}

void SparseMatmulInferMeta(const TensorMeta& x, const TensorMeta& y, TensorMeta* out) {
  check_sparse("x", x);
  check_layout("y", y, Layout::STRIDED);
  check_dtype_is("y", y.dtype, x.dtype);
  OARLOCK_CHECK(
      x.rank() == 2 && (y.rank() == 1 || y.rank() == 2) && dims_agree(x.shape[1], y.shape[0]),
      ValueError, "expected the shapes [m, k] and [k, n] or [k], got ", x.shape, " and ", y.shape);
  *out = y;
  out->shape[0] = x.shape[0];
}

}  // namespace oarlock
