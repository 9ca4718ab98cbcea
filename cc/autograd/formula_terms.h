// What the composite rules that are generated from formulas call. It is for generated code only.
#pragma once

#include "cc/core/tensor.h"

namespace oarlock::composite {

// A formula is computed as its loop would be: in the compute_dtype of the output's gradient.
class FormulaTerms {
 public:
  // `out_grad` must outlive it.
  explicit FormulaTerms(const Tensor& out_grad) : out_grad_(out_grad) {}

  Tensor value(const Tensor& tensor) const;
  Tensor value(const Scalar& number) const;
  Tensor condition(bool flag) const;
  static Tensor normal_cdf(const Tensor& x);

  // Undoes the broadcasting of `input`, and the widening.
  Tensor gradient(const Tensor& result, const Tensor& input) const;

 private:
  const Tensor& out_grad_;
};

}  // namespace oarlock::composite
