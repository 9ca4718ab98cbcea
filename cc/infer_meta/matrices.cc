#include "cc/infer_meta/matrices.h"

#include "cc/infer_meta/numeric.h"

namespace oarlock {

MatrixStack::MatrixStack(const char* name, const TensorMeta& meta) {
  check_rank_at_least(name, meta, 2);
  for (size_t axis = 0; axis + 2 < meta.rank(); ++axis) batch.push_back(meta.shape[axis]);
  rows = meta.size(-2);
  columns = meta.size(-1);
}

MatrixStack MatrixStack::square(const char* name, const TensorMeta& meta) {
  MatrixStack stack(name, meta);
  OARLOCK_CHECK(dims_agree(stack.rows, stack.columns), ValueError, "'", name,
                "' must hold square matrices, got the shape ", meta.shape);
  stack.rows = stack.columns = merge_dims(stack.rows, stack.columns);
  return stack;
}

MatrixStack MatrixStack::solutions(const char* x_name, const TensorMeta& x, const char* y_name,
                                   const TensorMeta& y) {
  const MatrixStack systems(x_name, x);
  MatrixStack stack(y_name, y);
  OARLOCK_CHECK(dims_agree(systems.rows, stack.rows), ValueError, "'", x_name, "' and '", y_name,
                "' must have equally many rows, got the shapes ", x.shape, " and ", y.shape);
  stack.batch = broadcast_shapes(systems.batch, stack.batch);
  stack.rows = systems.columns;
  return stack;
}

Shape MatrixStack::shape_with(const Shape& last) const {
  Shape shape = batch;
  for (const int64_t size : last) shape.push_back(size);
  return shape;
}

void CholeskyInferMeta(const TensorMeta& x, TensorMeta* out) {
  *out = {MatrixStack::square("x", x).shape(), x.dtype};
}

void LuInferMeta(const TensorMeta& x, TensorMeta* out, TensorMeta* pivots, TensorMeta* infos) {
  const MatrixStack stack("x", x);
  *out = {x.shape, x.dtype};
  *pivots = {stack.shape_with({stack.diagonal()}), DType::INT32};
  *infos = {stack.batch, DType::INT32};
}

void PivotedRowsInferMeta(const TensorMeta& pivots, const Scalar& rows, TensorMeta* out) {
  check_rank_at_least("pivots", pivots, 1);
  const int64_t count = size_attribute("rows", rows);
  OARLOCK_CHECK(!is_known(count) || pivots.size(-1) <= count, ValueError, "there are ",
                pivots.size(-1), " pivots for ", count, " rows");
  *out = {pivots.shape, DType::INT64};
  out->shape.back() = count;
}

void QrInferMeta(const TensorMeta& x, bool complete, TensorMeta* q, TensorMeta* r) {
  const MatrixStack stack("x", x);
  const int64_t inner = complete ? stack.rows : stack.diagonal();
  *q = {stack.shape_with({stack.rows, inner}), x.dtype};
  *r = {stack.shape_with({inner, stack.columns}), x.dtype};
}

void SvdvalsInferMeta(const TensorMeta& x, TensorMeta* out) {
  const MatrixStack stack("x", x);
  *out = {stack.shape_with({stack.diagonal()}), x.dtype};
}

void SvdInferMeta(const TensorMeta& x, bool full_matrices, TensorMeta* u, TensorMeta* s,
                  TensorMeta* vh) {
  const MatrixStack stack("x", x);
  const auto kept = [&](int64_t size) { return full_matrices ? size : stack.diagonal(); };
  *u = {stack.shape_with({stack.rows, kept(stack.rows)}), x.dtype};
  SvdvalsInferMeta(x, s);
  *vh = {stack.shape_with({kept(stack.columns), stack.columns}), x.dtype};
}

void EigvalshInferMeta(const TensorMeta& x, const std::string& uplo, TensorMeta* out) {
  OARLOCK_CHECK(uplo == "L" || uplo == "U", ValueError, "UPLO must be 'L' or 'U', got '", uplo,
                "'");
  const MatrixStack stack = MatrixStack::square("x", x);
  *out = {stack.shape_with({stack.rows}), x.dtype};
}

void EighInferMeta(const TensorMeta& x, const std::string& uplo, TensorMeta* values,
                   TensorMeta* vectors) {
  EigvalshInferMeta(x, uplo, values);
  CholeskyInferMeta(x, vectors);
}

void TriangularSolveInferMeta(const TensorMeta& x, const TensorMeta& y, TensorMeta* out) {
  MatrixStack::square("x", x);
  *out = {MatrixStack::solutions("x", x, "y", y).shape(), result_type(x, y)};
}

}  // namespace oarlock
