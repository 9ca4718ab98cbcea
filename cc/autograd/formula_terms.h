// What the composite rules that are generated from formulas call. It is for generated code only.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "cc/core/op_table.h"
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

// The loop that gives the gradient of one argument of an op with a formula, before any broadcasting
// is undone. Programs fuse gradients through these.
struct GradientLoop {
  static constexpr int kOut = -1;
  static constexpr int kOutGrad = -2;

  const char* op;  // As in the op tables.
  size_t argument;
  ElementLoop (*find)(DType);  // Null if the gradient is the output's.
  std::vector<int> sources;    // The loop's inputs: arguments of the op, or one of the two above.
};

// Called as a library loads. The loops must live for ever.
bool register_gradient_loops(std::span<const GradientLoop> loops);
const GradientLoop* find_gradient_loop(std::string_view op, size_t argument);  // Or null.

}  // namespace oarlock::composite
