#include "cc/kernels/npu/formula.h"

#include "cc/core/copy.h"
#include "cc/core/host_values.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::npu {

void sum_to(const Tensor& x, const Tensor& out) {
  if (x.numel() == 0) return fill_with(out, 0);
  if (x.numel() == out.numel()) return copy_into(out, cpu::reshaped(x, out.shape()));
  Shape kept = x.shape();
  IntArray axes;
  for (size_t axis = 0, lead = x.rank() - out.rank(); axis < x.rank(); ++axis) {
    if (axis >= lead && out.shape()[axis - lead] == kept[axis]) continue;
    kept[axis] = 1;
    axes.push_back(axis);
  }
  const Tensor sums = cpu::reshaped(out, kept);
  Work work(out.dtype(), kFloats | kWideIntegers, {{"x", x}});
  run(aclnn::kReduceSum, work.input(x), axes, true, work.dtype(), work.output(&sums));
  work.finish();
}

Formula::Formula(const Tensor& whole, const Tensor& out, int steps, DTypeSet allowed)
    : shape_(whole.shape()),
      out_(out),
      steps_left_(steps),
      converts_inputs_(steps > 1),
      dtype_(Work(whole.dtype(), allowed).dtype()) {
  if (steps > 1 || out.shape() != shape_) dtype_ = compute_dtype(dtype_);
}

Formula::~Formula() = default;

void Formula::value(const Tensor& tensor) {
  values_.push_back(converts_inputs_ ? converted(tensor, dtype_) : tensor);
}

void Formula::value(const Scalar& number) {
  values_.push_back(number_tensor(number, compute_dtype(dtype_), out_.device()));
}

void Formula::flag(bool flag) {
  values_.push_back(number_tensor(flag, DType::BOOL, out_.device()));
}

Tensor Formula::next(std::initializer_list<size_t> operands, DType dtype) {
  Shape shape;
  for (const size_t operand : operands) shape = broadcast_shapes(shape, values_[operand].shape());
  // Not every kernel converts its result, so `finish` rounds a widened one.
  const bool is_result =
      --steps_left_ == 0 && shape == shape_ && shape == out_.shape() && dtype == out_.dtype();
  return values_.emplace_back(is_result ? out_ : Tensor::empty(shape, dtype, out_.device()));
}

void Formula::step(UnaryKernel* kernel, size_t x) {
  Tensor result = next({x}, dtype_);
  kernel(values_[x], &result);
}

void Formula::step(BinaryKernel* kernel, size_t x, size_t y) {
  Tensor result = next({x, y}, dtype_);
  kernel(values_[x], values_[y], &result);
}

void Formula::step(TernaryKernel* kernel, size_t x, size_t y, size_t z) {
  Tensor result = next({x, y, z}, dtype_);
  kernel(values_[x], values_[y], values_[z], &result);
}

void Formula::test(UnaryKernel* kernel, size_t x) {
  Tensor result = next({x}, DType::BOOL);
  kernel(values_[x], &result);
}

void Formula::test(BinaryKernel* kernel, size_t x, size_t y) {
  Tensor result = next({x, y}, DType::BOOL);
  kernel(values_[x], values_[y], &result);
}

void Formula::finish() const {
  if (!values_.back().is_same(out_)) sum_to(values_.back().broadcast_to(shape_), out_);
}

}  // namespace oarlock::npu
