#include "cc/infer_meta/common.h"

namespace oarlock {

void ArgsortInferMeta(const TensorMeta& x, int axis, TensorMeta* out) {
  normalize_axis(axis, x.rank());
  *out = {x.shape, DType::INT64};
}

void SortInferMeta(const TensorMeta& x, int axis, TensorMeta* out, TensorMeta* indices) {
  ArgsortInferMeta(x, axis, indices);
  *out = x;
}

void TopkInferMeta(const TensorMeta& x, const Scalar& k, int axis, TensorMeta* out,
                   TensorMeta* indices) {
  const int64_t along = normalize_axis(axis, x.rank());
  const int64_t count = size_attribute("k", k);
  *out = x;
  if (x.rank() == 0) {
    OARLOCK_CHECK(dims_agree(count, 1), ValueError, "k must be 1 for a 0-d tensor, got ", k);
  } else {
    OARLOCK_CHECK(!is_known(x.shape[along]) || count <= x.shape[along], ValueError, "k is ", k,
                  ", but axis ", axis, " has only ", x.shape[along], " elements");
    out->shape[along] = count;
  }
  *indices = {out->shape, DType::INT64};
}

void SearchsortedInferMeta(const TensorMeta& sorted_sequence, const TensorMeta& values,
                           bool out_int32, TensorMeta* out) {
  check_rank_at_least("sorted_sequence", sorted_sequence, 1);
  if (sorted_sequence.rank() > 1) {
    Shape expected = sorted_sequence.shape;
    expected.back() = kUnknownDim;
    check_shape_is("values", values, expected);
  }
  OARLOCK_CHECK(!out_int32 || sorted_sequence.shape.back() <= INT32_MAX, OverflowError,
                "positions in the shape ", sorted_sequence.shape, " do not fit in int32");
  *out = {values.shape, out_int32 ? DType::INT32 : DType::INT64};
}

}  // namespace oarlock
