#include "cc/core/copy.h"
#include "cc/kernels/cpu/backward/sum_to.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {
namespace {

const Tensor& zeroed(const Tensor* gradient) {
  fill_with(*gradient, 0);
  return *gradient;
}

// The gradients of writing values to the elements that `select(tensor)` chooses.
template <class Select>
void write_grad(const Tensor& out_grad, Write how, Select select, Tensor* x_grad,
                Tensor* values_grad) {
  const Tensor remaining = x_grad ? *x_grad : Tensor::empty(out_grad.shape(), out_grad.dtype());
  copy_into(remaining, out_grad);
  const Selection selection = select(remaining);
  const Tensor written = Tensor::empty(selection.shape(), out_grad.dtype());
  how == Write::REPLACE ? selection.extract(written) : selection.read(written);
  if (how == Write::CLEAR_THEN_ADD) selection.clear();
  if (values_grad) sum_to(written, values_grad);
}

}  // namespace

void index_grad(const std::vector<Tensor>& indices, const Tensor& out_grad, const IntArray& axes,
                int position, Tensor* x_grad) {
  if (x_grad) Selection::indexed(zeroed(x_grad), indices, axes, position).add(out_grad);
}

void index_select_grad(const Tensor& index, const Tensor& out_grad, int axis, Tensor* x_grad) {
  if (x_grad) Selection::slices(zeroed(x_grad), index, axis).add(out_grad);
}

void gather_nd_grad(const Tensor& index, const Tensor& out_grad, Tensor* x_grad) {
  if (x_grad) Selection::coordinates(zeroed(x_grad), index).add(out_grad);
}

void take_along_axis_grad(const Tensor& indices, const Tensor& out_grad, int axis, bool broadcast,
                          Tensor* arr_grad) {
  if (arr_grad) Selection::along_axis(zeroed(arr_grad), indices, axis, broadcast).add(out_grad);
}

void embedding_grad(const Tensor& x, const Tensor& out_grad, const IntArray& padding_idx,
                    Tensor* weight_grad) {
  if (!weight_grad) return;
  Selection::indexed(zeroed(weight_grad), {x}, {0}, 0).add(out_grad);
  if (!padding_idx.empty()) fill_with(subscript_view(*weight_grad, "#", padding_idx), 0);
}

void index_put_grad(const std::vector<Tensor>& indices, const Tensor& out_grad,
                    const IntArray& axes, int position, bool accumulate, Tensor* x_grad,
                    Tensor* value_grad) {
  write_grad(
      out_grad, accumulate ? Write::ADD : Write::REPLACE,
      [&](const Tensor& x) { return Selection::indexed(x, indices, axes, position); }, x_grad,
      value_grad);
}

void scatter_grad(const Tensor& index, const Tensor& out_grad, bool overwrite, Tensor* x_grad,
                  Tensor* updates_grad) {
  write_grad(
      out_grad, overwrite ? Write::REPLACE : Write::CLEAR_THEN_ADD,
      [&](const Tensor& x) { return Selection::slices(x, index, 0); }, x_grad, updates_grad);
}

void scatter_nd_add_grad(const Tensor& index, const Tensor& out_grad, Tensor* x_grad,
                         Tensor* updates_grad) {
  write_grad(
      out_grad, Write::ADD, [&](const Tensor& x) { return Selection::coordinates(x, index); },
      x_grad, updates_grad);
}

void put_along_axis_grad(const Tensor& indices, const Tensor& out_grad, int axis,
                         const std::string& reduce, bool include_self, bool broadcast,
                         Tensor* arr_grad, Tensor* values_grad) {
  write_grad(
      out_grad, put_along_axis_write(reduce, include_self),
      [&](const Tensor& arr) { return Selection::along_axis(arr, indices, axis, broadcast); },
      arr_grad, values_grad);
}

}  // namespace oarlock::cpu
