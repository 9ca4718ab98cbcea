#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/remapping.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {

void concat_grad(const std::vector<Tensor>& x, const Tensor& out_grad, int axis,
                 std::vector<Tensor*> x_grad) {
  const int64_t along = normalize_axis(axis, out_grad.rank());
  int64_t start = 0;
  for (size_t i = 0; i < x_grad.size(); ++i) {
    const int64_t length = x[i].shape()[along];
    if (x_grad[i]) copy_into(*x_grad[i], narrow(out_grad, along, start, length));
    start += length;
  }
}

void stack_grad(const Tensor& out_grad, int axis, std::vector<Tensor*> x_grad) {
  const int64_t along = normalize_axis(axis, out_grad.rank());
  for (size_t i = 0; i < x_grad.size(); ++i) {
    if (x_grad[i]) copy_into(*x_grad[i], slice_at(out_grad, along, i));
  }
}

void tile_grad(const Tensor& out_grad, Tensor* x_grad) {
  if (x_grad) Remapping::tiled(*x_grad, out_grad.shape()).sum_back(out_grad);
}

void roll_grad(const Tensor& out_grad, const IntArray& shifts, const IntArray& axis,
               Tensor* x_grad) {
  if (x_grad) Remapping::rolled(*x_grad, shifts, axis).sum_back(out_grad);
}

void pad_grad(const Tensor& out_grad, const IntArray& paddings, const std::string& mode,
              Tensor* x_grad) {
  if (!x_grad) return;
  if (mode == "constant") return copy_into(*x_grad, without_padding(out_grad, paddings));
  Remapping::padded(*x_grad, out_grad.shape(), paddings, mode).sum_back(out_grad);
}

}  // namespace oarlock::cpu
