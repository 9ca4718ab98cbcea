// Second gradients of convolution and pooling. Each is made of the op and its first gradient, and
// so has every order. g is the gradient of the op's output.
#include "cc/autograd/composite/rules.h"

namespace oarlock::composite {

// A convolution is linear in x and in the weight, so each `_slope` takes the place of one of them.
void conv2d_double_grad(const Tensor& x, const Tensor& weight, const Tensor& g,
                        const std::optional<Tensor>& x_slope,
                        const std::optional<Tensor>& weight_slope,
                        const std::optional<Tensor>& bias_slope, const IntArray& stride,
                        const IntArray& padding, const IntArray& dilation, int groups, bool same,
                        Tensor* x_grad, Tensor* weight_grad, Tensor* g_grad) {
  if (x_grad && weight_slope) {
    oarlock::conv2d_grad(x, *weight_slope, std::nullopt, g, stride, padding, dilation, groups, same,
                         x_grad, nullptr, nullptr);
  }
  if (weight_grad && x_slope) {
    oarlock::conv2d_grad(*x_slope, weight, std::nullopt, g, stride, padding, dilation, groups, same,
                         nullptr, weight_grad, nullptr);
  }
  if (!g_grad) return;
  const auto convolve = [&](const Tensor& images, const Tensor& filters) {
    return oarlock::conv2d(images, filters, std::nullopt, stride, padding, dilation, groups, same);
  };
  Tensor terms;
  if (x_slope) add_term(terms, convolve(*x_slope, weight));
  if (weight_slope) add_term(terms, convolve(x, *weight_slope));
  if (bias_slope) add_term(terms, expand(reshape(*bias_slope, {g.size(1), 1, 1}), g.shape()));
  *g_grad = terms;
}

// The op is the gradient of a convolution, which takes g to the place of x.
void conv2d_transpose_at_once_grad(const Tensor& x, const Tensor& weight, const Tensor& g,
                                   const IntArray& stride, const IntArray& padding,
                                   const IntArray& dilation, int groups, Tensor* x_grad,
                                   Tensor* weight_grad, Tensor* bias_grad) {
  if (x_grad) *x_grad = oarlock::conv2d(g, weight, std::nullopt, stride, padding, dilation, groups);
  if (weight_grad) {
    oarlock::conv2d_grad(g, weight, std::nullopt, x, stride, padding, dilation, groups,
                         /*same=*/false, nullptr, weight_grad, nullptr);
  }
  if (bias_grad) *bias_grad = oarlock::sum(g, {0, 2, 3});
}

void max_pool2d_double_grad(const Tensor& mask, const Tensor& x_slope, Tensor* g_grad) {
  if (!g_grad) return;
  const Tensor winners = take_along_axis(flatten(x_slope, 2), flatten(clip(mask, 0), 2), 2, false);
  *g_grad = zero_where(mask < 0, reshape(winners, mask.shape()));
}

void adaptive_avg_pool2d_double_grad(const Tensor& g, const Tensor& x_slope, Tensor* g_grad) {
  if (g_grad) *g_grad = oarlock::adaptive_avg_pool2d(x_slope, {g.size(2), g.size(3)});
}

}  // namespace oarlock::composite
