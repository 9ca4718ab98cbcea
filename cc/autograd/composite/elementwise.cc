// What the rules of element-wise ops share. The rules themselves are generated from formulas.
#include <numbers>

#include "cc/autograd/formula_terms.h"
#include "cc/composite/notation.h"

namespace oarlock::composite {

Tensor FormulaTerms::value(const Tensor& tensor) const {
  const DType dtype = compute_dtype(out_grad_.dtype());
  return tensor.dtype() == dtype ? tensor : oarlock::cast(tensor, dtype);
}

Tensor FormulaTerms::value(const Scalar& number) const {
  return scalar_tensor(number, compute_dtype(out_grad_.dtype()), out_grad_.device());
}

Tensor FormulaTerms::condition(bool flag) const {
  return scalar_tensor(flag, DType::BOOL, out_grad_.device());
}

Tensor FormulaTerms::normal_cdf(const Tensor& x) {
  return oarlock::scale(oarlock::erf(x * (1 / std::numbers::sqrt2)), 0.5, 0.5, true);
}

Tensor FormulaTerms::gradient(const Tensor& result, const Tensor& input) const {
  const Shape& shape = out_grad_.shape();
  // A formula such as `0` does not have the whole shape.
  const Tensor whole =
      result.shape() == shape ? result : oarlock::assign(oarlock::expand(result, shape));
  return with_dtype_of(out_grad_, summed_to(whole, input.shape()));
}

void step_grad(const Tensor& out_grad, Tensor* x_grad) {
  if (x_grad) *x_grad = oarlock::full_like(out_grad, 0, out_grad.dtype());
}

}  // namespace oarlock::composite
