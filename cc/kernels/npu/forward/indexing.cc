// Gathers and scatters.

#include "cc/kernels/npu/forward/selection.h"

namespace oarlock::npu {
namespace {

constexpr auto kReport = Selection::Checks::kReport;

// Makes `out`, which may be `x`, a copy of `x` with `values` written to the selection.
void write_copy(const Tensor& x, const Selection& selection, Selection::Write how,
                const Tensor& values, const Tensor& out) {
  copy_into(out, x);
  selection.write(out, how, may_overlap(out, values) ? copy_of(values) : values);
}

}  // namespace

void index(const Tensor& x, const std::vector<Tensor>& indices, const IntArray& axes, int position,
           Tensor* out) {
  const Selection selection = Selection::indexed(x.shape(), indices, axes, position, kReport);
  const Tensor result = out->is_placeholder() ? empty_like(x, selection.shape()) : *out;
  selection.read(x, result);
  *out = result;
}

void index_select(const Tensor& x, const Tensor& index, int axis, Tensor* out) {
  Selection::slices(x.shape(), index, axis, kReport).read(x, *out);
}

void gather_nd(const Tensor& x, const Tensor& index, Tensor* out) {
  Selection::coordinates(x.shape(), index, kReport).read(x, *out);
}

void take_along_axis(const Tensor& arr, const Tensor& indices, int axis, bool broadcast,
                     Tensor* out) {
  Selection::along_axis(arr.shape(), indices, axis, broadcast, kReport).read(arr, *out);
}

void masked_select(const Tensor& x, const Tensor& mask, Tensor* out) {
  const Shape shape = broadcast_shapes(x.shape(), mask.shape());
  index(flat(x.broadcast_to(shape)), {flat(mask.broadcast_to(shape))}, {0}, 0, out);
}

void index_put(const Tensor& x, const std::vector<Tensor>& indices, const Tensor& value,
               const IntArray& axes, int position, bool accumulate, Tensor* out) {
  write_copy(x, Selection::indexed(x.shape(), indices, axes, position, kReport),
             accumulate ? Selection::Write::kAdd : Selection::Write::kReplace, value, *out);
}

void scatter(const Tensor& x, const Tensor& index, const Tensor& updates, bool overwrite,
             Tensor* out) {
  write_copy(x, Selection::slices(x.shape(), index, 0, kReport),
             overwrite ? Selection::Write::kReplace : Selection::Write::kClearThenAdd, updates,
             *out);
}

void scatter_nd_add(const Tensor& x, const Tensor& index, const Tensor& updates, Tensor* out) {
  write_copy(x, Selection::coordinates(x.shape(), index, kReport), Selection::Write::kAdd, updates,
             *out);
}

void put_along_axis(const Tensor& arr, const Tensor& indices, const Tensor& values, int axis,
                    const std::string& reduce, bool include_self, bool broadcast, Tensor* out) {
  write_copy(arr, Selection::along_axis(arr.shape(), indices, axis, broadcast, kReport),
             Selection::write_for(reduce, include_self), values, *out);
}

void embedding(const Tensor& x, const Tensor& weight, const IntArray& padding_idx, Tensor* out) {
  const int64_t rows = weight.size(0);
  const Tensor ids = flat(checked_ids(x, rows));
  Tensor vectors = reshaped(*out, {ids.numel(), weight.size(1)});
  if (is_floating(weight.dtype())) {
    run(aclnn::kEmbedding, weight, ids, vectors);
  } else {
    run(aclnn::kIndexSelect, weight, 0, ids, vectors);
  }
  if (padding_idx.empty()) return;
  const Tensor is_padding = tested(&equal, ids, (padding_idx[0] + rows) % rows);
  where(reshaped(is_padding, {ids.numel(), 1}), number(0, vectors), vectors, &vectors);
}

}  // namespace oarlock::npu
