// Gradients of sparse ops. g is the gradient of the op's output, and in a second gradient a `slope`
// is that of the first one's result.
#include "cc/autograd/composite/rules.h"
#include "cc/ops/sparse_api.h"
#include "cc/ops/sparse_backward_api.h"
#include "cc/ops/sparse_backward_api_base.h"

namespace oarlock::sparse::composite {

// The gradient of `to_dense` takes the entries that x stores, from a tensor of any layout.
void add_grad(const Tensor& x, const Tensor& y, const Tensor& g, Tensor* x_grad, Tensor* y_grad) {
  to_dense_grad(x, g, x_grad);
  to_dense_grad(y, g, y_grad);
}

void convert_double_grad(const Tensor& g, const Tensor& slope, Tensor* g_grad) {
  if (g_grad) *g_grad = g.is_sparse() ? to_dense_grad(g, slope) : to_dense(slope);
}

void relu_double_grad(const Tensor& out, const Tensor& g, const Tensor& slope, Tensor* g_grad) {
  convert_double_grad(g, sparse::relu_grad(out, slope), g_grad);
}

void values_double_grad(const Tensor& g, const Tensor& slope, Tensor* g_grad) {
  if (g_grad) *g_grad = values(slope, static_cast<int>(slope.rank() + 1 - g.rank()));
}

void matmul_double_grad(const Tensor& x, const Tensor& y, const Tensor& g,
                        const std::optional<Tensor>& x_slope, const std::optional<Tensor>& y_slope,
                        Tensor* x_grad, Tensor* y_grad, Tensor* g_grad) {
  if (y_slope) sparse::matmul_grad(x, *y_slope, g, x_grad, nullptr);
  if (x_slope) sparse::matmul_grad(*x_slope, y, g, nullptr, y_grad);
  if (!g_grad) return;
  Tensor terms;
  if (x_slope) oarlock::composite::add_term(terms, sparse::matmul(*x_slope, y));
  if (y_slope) oarlock::composite::add_term(terms, sparse::matmul(x, *y_slope));
  *g_grad = terms;
}

}  // namespace oarlock::sparse::composite
