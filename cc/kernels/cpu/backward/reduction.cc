#include "cc/core/copy.h"
#include "cc/kernels/cpu/backward/simd/gradient_loops.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/reduce.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// The groups of x that a reduction combined.
struct Groups {
  Groups(const Tensor& x, const IntArray& axis)
      : axes(reduced_axes(axis, x.rank())),
        size(reduced_count(x.shape(), axes)),
        kept_shape(reduced_shape(x.shape(), axes, true)) {}

  // One value for each group, shaped to broadcast against x.
  Tensor spread(const Tensor& result) const { return reshaped(result, kept_shape); }

  AxisSet axes;
  int64_t size;
  Shape kept_shape;
};

}  // namespace

void sum_grad(const Tensor& x, const Tensor& out_grad, const IntArray& axis, DType, bool,
              Tensor* x_grad) {
  if (x_grad != nullptr) copy_into(*x_grad, Groups(x, axis).spread(out_grad));
}

void mean_grad(const Tensor& x, const Tensor& out_grad, const IntArray& axis, bool,
               Tensor* x_grad) {
  if (x_grad == nullptr) return;
  const Groups groups(x, axis);
  copy_into(*x_grad, groups.spread(mapped<Loop::divide>({out_grad, groups.size}, out_grad)));
}

void prod_grad(const Tensor& x, const Tensor& out_grad, const IntArray& axis, bool, DType,
               Tensor* x_grad) {
  if (x_grad == nullptr) return;
  const Groups groups(x, axis);
  const DType dtype = compute_dtype(out_grad.dtype());
  const Tensor is_zero = Tensor::empty(x.shape(), DType::BOOL);
  test_elements(&span_loop<Loop::equal>, dtype, {x, 0}, is_zero);
  const Tensor zeros = reduced<Reduction::kSum>(is_zero, groups.axes, dtype);
  const Tensor product =
      reduced_terms<Reduction::kProd>(x, groups.axes, dtype, [&](const Boxes& box) {
        const Tensor values = to_dtype(box.part(x), dtype);
        return mapped<Loop::add>({values, box.part(is_zero)}, values);
      });
  map<GradLoop::product_of_others>({x, groups.spread(out_grad), product, zeros}, *x_grad);
}

void extremum_grad(const Tensor& x, const Tensor& out, const Tensor& out_grad, const IntArray& axis,
                   bool, Tensor* x_grad) {
  if (x_grad == nullptr) return;
  const Groups groups(x, axis);
  map<GradLoop::matches>({x, groups.spread(out)}, *x_grad);
  const Tensor ties = reduced<Reduction::kSum>(*x_grad, groups.axes, compute_dtype(x.dtype()));
  map<Loop::multiply>({*x_grad, mapped<Loop::divide>({groups.spread(out_grad), ties}, ties)},
                      *x_grad);
}

void logsumexp_grad(const Tensor& x, const Tensor& out, const Tensor& out_grad,
                    const IntArray& axis, bool, Tensor* x_grad) {
  if (x_grad == nullptr) return;
  const Groups groups(x, axis);
  // The rounding error of a narrow result would be an error in each exponent.
  const Tensor result = is_narrow(out.dtype())
                            ? logsumexp_of(x, groups.axes, compute_dtype(out.dtype()))
                            : groups.spread(out);
  map<GradLoop::logsumexp>({x, result, groups.spread(out_grad)}, *x_grad, Grain::kCostly);
}

void var_grad(const Tensor& x, const Tensor& out_grad, const IntArray& axis, bool unbiased, bool,
              Tensor* x_grad) {
  if (x_grad == nullptr) return;
  const Groups groups(x, axis);
  const double factor = 2 / static_cast<double>(groups.size - unbiased);
  const Tensor mean = mean_of(x, groups.axes, compute_dtype(out_grad.dtype()));
  map<GradLoop::variance>({x, mean, groups.spread(out_grad), factor}, *x_grad);
}

}  // namespace oarlock::cpu
