#include <cstring>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/selection.h"

namespace oarlock::cpu {
namespace {

// Makes `out`, of which `selection` is a part, a copy of `x` with `values` written there.
void write_copy(const Tensor& x, const Tensor& out, const Selection& selection, Write how,
                const Tensor& values) {
  if (!is_same_view(out, x)) copy_into(out, x);
  apply_write(selection, how, may_overlap(out, values) ? copy_of(values) : values);
}

}  // namespace

void index(const Tensor& x, const std::vector<Tensor>& indices, const IntArray& axes, int position,
           Tensor* out) {
  const Selection selection = Selection::indexed(x, indices, axes, position);
  if (out->is_placeholder()) *out = Tensor::empty(selection.shape(), x.dtype());
  selection.read(*out);
}

void index_put(const Tensor& x, const std::vector<Tensor>& indices, const Tensor& value,
               const IntArray& axes, int position, bool accumulate, Tensor* out) {
  write_copy(x, *out, Selection::indexed(*out, indices, axes, position),
             accumulate ? Write::ADD : Write::REPLACE, value);
}

void index_select(const Tensor& x, const Tensor& index, int axis, Tensor* out) {
  Selection::slices(x, index, axis).read(*out);
}

void gather_nd(const Tensor& x, const Tensor& index, Tensor* out) {
  Selection::coordinates(x, index).read(*out);
}

void scatter(const Tensor& x, const Tensor& index, const Tensor& updates, bool overwrite,
             Tensor* out) {
  write_copy(x, *out, Selection::slices(*out, index, 0),
             overwrite ? Write::REPLACE : Write::CLEAR_THEN_ADD, updates);
}

void scatter_nd_add(const Tensor& x, const Tensor& index, const Tensor& updates, Tensor* out) {
  write_copy(x, *out, Selection::coordinates(*out, index), Write::ADD, updates);
}

void take_along_axis(const Tensor& arr, const Tensor& indices, int axis, bool broadcast,
                     Tensor* out) {
  Selection::read_along_axis(arr, indices, axis, broadcast, *out);
}

void put_along_axis(const Tensor& arr, const Tensor& indices, const Tensor& values, int axis,
                    const std::string& reduce, bool include_self, bool broadcast, Tensor* out) {
  write_copy(arr, *out, Selection::along_axis(*out, indices, axis, broadcast),
             put_along_axis_write(reduce, include_self), values);
}

void embedding(const Tensor& x, const Tensor& weight, const IntArray& padding_idx, Tensor* out) {
  const int64_t rows = weight.size(0);
  const Tensor checked = checked_ids(x, rows);
  Selection::indexed(weight, {checked}, {0}, 0).read(*out);
  if (padding_idx.empty()) return;
  const int64_t padding = padding_idx[0] < 0 ? padding_idx[0] + rows : padding_idx[0];
  const int64_t* ids = checked.data<int64_t>();
  const size_t row_bytes = weight.size(1) * weight.element_size();
  for (int64_t i = 0; i < checked.numel(); ++i) {
    if (ids[i] == padding) std::memset(out->bytes() + i * row_bytes, 0, row_bytes);
  }
}

}  // namespace oarlock::cpu
