// Runs a formula, or one gradient's, as a sequence of other ops' NPU kernels.
#pragma once

#include <limits>
#include <vector>

#include "cc/kernels/npu/work.h"

namespace oarlock::npu {

using UnaryKernel = void(const Tensor&, Tensor*);
using BinaryKernel = void(const Tensor&, const Tensor&, Tensor*);
using TernaryKernel = void(const Tensor&, const Tensor&, const Tensor&, Tensor*);

// Sums `x` over the axes in which `out` would broadcast to it.
void sum_to(const Tensor& x, const Tensor& out);

// Each call adds a value, which later ones name by its place. `out` is written last, and once.
class Formula {
 public:
  // The result has the shape and dtype of `whole`, and is summed to `out`. `steps` counts the calls
  // of `step` and `test` to come: halves are widened for more than one, and so round only once.
  Formula(const Tensor& whole, const Tensor& out, int steps, DTypeSet allowed);
  ~Formula();

  void value(const Tensor& tensor);
  void value(const Scalar& number);
  void flag(bool flag);
  void step(UnaryKernel* kernel, size_t x);
  void step(BinaryKernel* kernel, size_t x, size_t y);
  void step(TernaryKernel* kernel, size_t x, size_t y, size_t z);
  // For a kernel that gives a condition.
  void test(UnaryKernel* kernel, size_t x);
  void test(BinaryKernel* kernel, size_t x, size_t y);
  void finish() const;

 private:
  Tensor next(std::initializer_list<size_t> operands, DType dtype);

  Shape shape_;
  Tensor out_;
  int steps_left_;
  bool converts_inputs_;
  DType dtype_;
  std::vector<Tensor> values_;
};

}  // namespace oarlock::npu
