// Gradients of gathers, scatters, choices and rearrangements.

#include "cc/kernels/npu/forward/selection.h"
#include "cc/ops/backward_npu_kernels.h"

namespace oarlock::npu {
namespace {

constexpr auto kConfine = Selection::Checks::kConfine;

void write_grad(const Selection& selection, Selection::Write how, const Tensor& out_grad,
                Tensor* x_grad, Tensor* values_grad) {
  if (is_wanted(values_grad)) {
    const Tensor written = empty_like(out_grad, selection.shape());
    selection.read(out_grad, written);
    const bool replaces = how == Selection::Write::kReplace;
    sum_to(replaces ? selection.without_overwritten(written) : written, *values_grad);
  }
  if (!is_wanted(x_grad)) return;
  copy_into(*x_grad, out_grad);
  if (how == Selection::Write::kAdd) return;
  selection.write(*x_grad, Selection::Write::kReplace, number(0, *x_grad));
}

// Makes `out` zero, and adds each of `values` at its place along `axis`.
void scatter_along(const Tensor& places, const Tensor& values, int64_t axis, const Tensor& out) {
  Work work(out.dtype(), {DType::FLOAT32});
  const Tensor sums = work.output(&out);
  run(aclnn::kScatterAdd, filled(sums, sums.shape(), 0), axis, confined_ids(places, out.size(axis)),
      work.input(values), sums);
  work.finish();
}

}  // namespace

void index_grad(const std::vector<Tensor>& indices, const Tensor& out_grad, const IntArray& axes,
                int position, Tensor* x_grad) {
  Selection::indexed(x_grad->shape(), indices, axes, position, kConfine)
      .sum_back(*x_grad, out_grad);
}

void index_select_grad(const Tensor& index, const Tensor& out_grad, int axis, Tensor* x_grad) {
  Selection::slices(x_grad->shape(), index, axis, kConfine).sum_back(*x_grad, out_grad);
}

void gather_nd_grad(const Tensor& index, const Tensor& out_grad, Tensor* x_grad) {
  Selection::coordinates(x_grad->shape(), index, kConfine).sum_back(*x_grad, out_grad);
}

void take_along_axis_grad(const Tensor& indices, const Tensor& out_grad, int axis, bool broadcast,
                          Tensor* arr_grad) {
  Selection::along_axis(arr_grad->shape(), indices, axis, broadcast, kConfine)
      .sum_back(*arr_grad, out_grad);
}

void masked_select_grad(const Tensor& mask, const Tensor& out_grad, Tensor* x_grad) {
  const Shape shape = broadcast_shapes(x_grad->shape(), mask.shape());
  Tensor whole = empty_like(out_grad, {numel_of(shape)});
  index_grad({flat(mask.broadcast_to(shape))}, out_grad, {0}, 0, &whole);
  sum_to(reshaped(whole, shape), *x_grad);
}

void index_put_grad(const std::vector<Tensor>& indices, const Tensor& out_grad,
                    const IntArray& axes, int position, bool accumulate, Tensor* x_grad,
                    Tensor* value_grad) {
  write_grad(Selection::indexed(out_grad.shape(), indices, axes, position, kConfine),
             accumulate ? Selection::Write::kAdd : Selection::Write::kReplace, out_grad, x_grad,
             value_grad);
}

void scatter_grad(const Tensor& index, const Tensor& out_grad, bool overwrite, Tensor* x_grad,
                  Tensor* updates_grad) {
  write_grad(Selection::slices(out_grad.shape(), index, 0, kConfine),
             overwrite ? Selection::Write::kReplace : Selection::Write::kClearThenAdd, out_grad,
             x_grad, updates_grad);
}

void scatter_nd_add_grad(const Tensor& index, const Tensor& out_grad, Tensor* x_grad,
                         Tensor* updates_grad) {
  write_grad(Selection::coordinates(out_grad.shape(), index, kConfine), Selection::Write::kAdd,
             out_grad, x_grad, updates_grad);
}

void put_along_axis_grad(const Tensor& indices, const Tensor& out_grad, int axis,
                         const std::string& reduce, bool include_self, bool broadcast,
                         Tensor* arr_grad, Tensor* values_grad) {
  write_grad(Selection::along_axis(out_grad.shape(), indices, axis, broadcast, kConfine),
             Selection::write_for(reduce, include_self), out_grad, arr_grad, values_grad);
}

void embedding_grad(const Tensor& x, const Tensor& out_grad, const IntArray& padding_idx,
                    Tensor* weight_grad) {
  constexpr uint64_t kNoPaddingRow = UINT64_MAX;
  const int64_t rows = weight_grad->size(0);
  run(aclnn::kEmbeddingDenseBackward, reshaped(out_grad, {x.numel(), weight_grad->size(1)}),
      flat(confined_ids(x, rows)), rows,
      padding_idx.empty() ? kNoPaddingRow : static_cast<uint64_t>((padding_idx[0] + rows) % rows),
      false, *weight_grad);
}

void sort_grad(const Tensor& indices, const Tensor& out_grad, int axis, Tensor* x_grad) {
  if (x_grad->rank() == 0) return copy_into(*x_grad, out_grad);
  scatter_along(indices, out_grad, normalize_axis(axis, x_grad->rank()), *x_grad);
}

// It has the places and not the windows, which aclnn's own operator would need.
void max_pool2d_grad(const Tensor& mask, const Tensor& out_grad, Tensor* x_grad) {
  const int64_t planes = x_grad->size(0) * x_grad->size(1);
  const auto by_plane = [&](const Tensor& x) { return reshaped(x, {planes, x.numel() / planes}); };
  const Tensor grad = replaced(out_grad, tested(&less_than, mask, 0), 0);  // Windows of padding.
  scatter_along(by_plane(mask), by_plane(grad), 1, by_plane(*x_grad));
}

void where_grad(const Tensor& condition, const Tensor& out_grad, Tensor* x_grad, Tensor* y_grad) {
  const Tensor nothing = number(0, out_grad);
  if (is_wanted(x_grad)) sum_to(chosen(condition, out_grad, nothing), *x_grad);
  if (is_wanted(y_grad)) sum_to(chosen(condition, nothing, out_grad), *y_grad);
}

void masked_fill_grad(const Tensor& mask, const Tensor& out_grad, Tensor* x_grad,
                      Tensor* value_grad) {
  where_grad(mask, out_grad, value_grad, x_grad);
}

void dropout_grad(const Tensor& mask, const Tensor& out_grad, double p, bool upscale,
                  Tensor* x_grad) {
  where(mask, upscale && p < 1 ? out_grad * (1 / (1 - p)) : out_grad, number(0, out_grad), x_grad);
}

void expand_grad(const Tensor& out_grad, Tensor* x_grad) { sum_to(out_grad, *x_grad); }

void copy_grad(const Tensor& out_grad, Tensor* x_grad, Tensor* src_grad) {
  zero({x_grad});
  if (is_wanted(src_grad)) sum_to(out_grad, *src_grad);
}

void tile_grad(const Tensor& out_grad, Tensor* x_grad) {
  Shape target(out_grad.rank() - x_grad->rank(), 1);
  target.append(x_grad->shape().begin(), x_grad->shape().end());
  Shape shape = out_grad.shape();
  Tensor sums = widened(out_grad);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t times = shape[axis] / target[axis];
    if (times == 1) continue;
    shape[axis] = target[axis];
    const cpu::Lanes lanes(shape, axis);
    const int64_t block = lanes.size * lanes.inner;
    sums = summed(reshaped(sums, {lanes.outer, times, block}), {lanes.outer, 1, block});
  }
  copy_into(*x_grad, reshaped(sums, x_grad->shape()));
}

void roll_grad(const Tensor& out_grad, const IntArray& shifts, const IntArray& axis,
               Tensor* x_grad) {
  IntArray back = shifts;
  for (int64_t& shift : back) shift = -shift;
  roll(out_grad, back, axis, x_grad);
}

void pad_grad(const Tensor& out_grad, const IntArray& paddings, const std::string& mode,
              Tensor* x_grad) {
  if (mode == "constant") return copy_into(*x_grad, cpu::without_padding(out_grad, paddings));
  Tensor sums = widened(out_grad);
  for (int64_t axis = 0; axis < static_cast<int64_t>(x_grad->rank()); ++axis) {
    Shape shape = sums.shape();
    if (shape[axis] == x_grad->shape()[axis]) continue;
    shape[axis] = x_grad->shape()[axis];
    const Tensor sources = padding_sources(shape[axis], paddings[2 * axis], paddings[2 * axis + 1],
                                           mode, sums.device());
    const Tensor unpadded = empty_like(sums, shape);
    Selection(shape, {axis}, axis, sources).sum_back(unpadded, sums);
    sums = unpadded;
  }
  copy_into(*x_grad, sums);
}

}  // namespace oarlock::npu
