// The gradient of a sparse tensor is sparse too, and covers only the entries that it stores.
#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/sparse_entries.h"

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
  visit_dtype<float, double>(out.dtype(), [&]<class T>() {
    const T* results = entries.values.data<T>();
    T* gradients = passed.data<T>();
    for (int64_t i = 0; i < passed.numel(); ++i) gradients[i] = results[i] <= 0 ? 0 : gradients[i];
  });
  *x_grad = with_values(out, passed);
}

void add_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
              Tensor* y_grad) {
  pattern_grad(x, out_grad, x_grad);
  pattern_grad(y, out_grad, y_grad);
}

void matmul_grad(const Tensor& x, const Tensor& y, const Tensor& out_grad, Tensor* x_grad,
                 Tensor* y_grad) {
  const Entries entries = Entries::of(x, 2);
  const Tensor dense = contiguous(y);
  const Tensor incoming = contiguous(out_grad);
  const Tensor factor_grads = Tensor::empty(entries.values.shape(), x.dtype());
  const int64_t depth = x.size(1);
  const int64_t width = y.rank() == 2 ? y.size(1) : 1;
  const int64_t* positions = entries.positions.data<int64_t>();
  if (y_grad) fill_with(*y_grad, 0);
  visit_dtype<float, double>(x.dtype(), [&]<class T>() {
    for (int64_t i = 0; i < factor_grads.numel(); ++i) {
      const T* gradients = incoming.data<T>() + positions[i] / depth * width;
      const int64_t y_row = positions[i] % depth * width;
      if (x_grad) {
        const T* terms = dense.data<T>() + y_row;
        double sum = 0;
        for (int64_t j = 0; j < width; ++j) sum += gradients[j] * terms[j];
        factor_grads.data<T>()[i] = static_cast<T>(sum);
      }
      if (y_grad) {
        const T factor = entries.values.data<T>()[i];
        T* sums = y_grad->data<T>() + y_row;
        for (int64_t j = 0; j < width; ++j) sums[j] += factor * gradients[j];
      }
    }
  });
  if (x_grad) *x_grad = with_values(x, factor_grads);
}

}  // namespace oarlock::cpu::sparse
