// The gradient of a sparse tensor is sparse too, and covers only the entries that it stores.
#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/sparse_entries.h"
#include "cc/kernels/cpu/common/stable_order.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu::sparse {

void coo_tensor_grad(const Tensor& indices, const Tensor& out_grad, Tensor* values_grad) {
  if (!values_grad) return;
  const Tensor positions = coo_positions(indices, out_grad.shape());
  copy_into(*values_grad, values_at(out_grad, indices.size(0), positions));
}

void csr_tensor_grad(const Tensor& crows, const Tensor& cols, const Tensor& out_grad,
                     Tensor* values_grad) {
  if (!values_grad) return;
  copy_into(*values_grad, values_at(out_grad, 2, csr_positions(crows, cols, out_grad.shape())));
}

void pattern_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  if (!x_grad) return;
  const Entries entries = Entries::of(x);
  *x_grad = with_values(x, values_at(out_grad, entries.sparse_dim, entries.positions));
}

void convert_grad(const Tensor& out_grad, Tensor* x_grad) {
  if (!x_grad) return;
  if (!x_grad->is_sparse()) return Entries::of(out_grad).write_dense(*x_grad);
  const bool is_csr = x_grad->layout() == Layout::SPARSE_CSR;
  *x_grad = Entries::of(out_grad, is_csr ? 2 : sparse_dim_of(out_grad))
                .to_sparse(x_grad->layout(), x_grad->shape());
}

void values_grad(const Tensor& x, const Tensor& out_grad, Tensor* x_grad) {
  if (x_grad) *x_grad = with_values(x, copy_of(out_grad));
}

void relu_grad(const Tensor& out, const Tensor& out_grad, Tensor* x_grad) {
  if (!x_grad) return;
  const Entries entries = Entries::of(out);
  const Tensor passed = values_at(out_grad, entries.sparse_dim, entries.positions);
  visit_compute_float(out.dtype(), [&]<class T>() {
    Window<T> from(entries.values), to(passed);
    for_each_stretch_of(0, passed.numel(), [&](int64_t start, int64_t length) {
      const T* results = from.read(start, length);
      T* gradients = to.update(start, length);
      for (int64_t i = 0; i < length; ++i) gradients[i] = results[i] <= 0 ? 0 : gradients[i];
    });
  });
  *x_grad = with_values(out, passed);
}

void matmul_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                 Tensor* y_grad) {
  const Entries entries = Entries::of(x, 2);
  const Tensor incoming = contiguous(out_grad);
  const int64_t count = entries.positions.numel();
  const int64_t depth = x.size(1);
  const int64_t width = y.rank() == 2 ? y.size(1) : 1;
  const int64_t* positions = entries.positions.data<int64_t>();
  if (x_grad) {
    const Tensor dense = contiguous(y);
    const Tensor factor_grads = Tensor::empty(entries.values.shape(), x.dtype());
    visit_compute_float(x.dtype(), [&]<class T>() {
      Window<T> from(incoming), rows(dense), to(factor_grads);
      for (int64_t i = 0; i < count; ++i) {
        const T* gradients = from.read(positions[i] / depth * width, width);
        const T* terms = rows.read(positions[i] % depth * width, width);
        double sum = 0;
        for (int64_t j = 0; j < width; ++j) sum += gradients[j] * terms[j];
        *to.write(i, 1) = static_cast<T>(sum);
      }
    });
    *x_grad = with_values(x, factor_grads);
  }
  if (!y_grad) return;
  fill_with(*y_grad, 0);
  // A narrow row is rounded once if its entries come one after another.
  std::vector<int64_t> order;
  if (is_narrow(x.dtype())) {
    std::vector<int64_t> columns(positions, positions + count);
    for (int64_t& column : columns) column %= depth;
    order = stable_order(columns.data(), count);
  }
  visit_compute_float(x.dtype(), [&]<class T>() {
    Window<T> from(incoming), factors(entries.values), to(*y_grad);
    for (int64_t step = 0; step < count; ++step) {
      const int64_t i = order.empty() ? step : order[step];
      const T* gradients = from.read(positions[i] / depth * width, width);
      const T factor = *factors.read(i, 1);
      T* sums = to.update(positions[i] % depth * width, width);
      for (int64_t j = 0; j < width; ++j) sums[j] += factor * gradients[j];
    }
  });
}

}  // namespace oarlock::cpu::sparse
