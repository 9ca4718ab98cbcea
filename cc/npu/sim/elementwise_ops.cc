// Simulated operators that treat each element alone. All arithmetic is in double.

#include <cmath>
#include <numbers>
#include <string_view>

#include "cc/npu/sim/operator.h"

namespace npu_sim {
namespace {

// Element formulas take up to two operands and one constant.
using Formula = double (*)(double a, double b, double k);

Plan with_tensor(Handle left, Handle right, double k, Handle out, Formula formula) {
  const View& a = floating(left);
  const View& b = floating(right);
  const View& result = shaped(floating(out), broadcast(a.dims, b.dims));
  return {{a.broadcast_to(result.dims), b.broadcast_to(result.dims)},
          {result},
          [=](Views in, Views outs) {
            Values values = in[0].read();
            const Values others = in[1].read();
            for (size_t i = 0; i < values.size(); ++i) values[i] = formula(values[i], others[i], k);
            outs[0].write(values);
          }};
}

Plan with_number(Handle self, double b, double k, Handle out, Formula formula) {
  const View& a = floating(self);
  return {{a}, {shaped(floating(out), a.dims)}, [=](Views in, Views outs) {
            Values values = in[0].read();
            for (double& value : values) value = formula(value, b, k);
            outs[0].write(values);
          }};
}

// Gradient operators do not broadcast.
Plan gradient(Handle grad, Handle saved, double k, Handle out, Formula formula) {
  shaped(view_at(saved), view_at(grad).dims);
  return with_tensor(grad, saved, k, out, formula);
}

double plus(double a, double b, double alpha) { return a + alpha * b; }
double minus(double a, double b, double alpha) { return a - alpha * b; }
double times(double a, double b, double) { return a * b; }
double over(double a, double b, double) { return a / b; }
double negative(double x, double, double) { return -x; }
double exponential(double x, double, double) { return std::exp(x); }
double logarithm(double x, double, double) { return std::log(x); }
double root(double x, double, double) { return std::sqrt(x); }
double hyperbolic(double x, double, double) { return std::tanh(x); }
double logistic(double x, double, double) { return 1 / (1 + std::exp(-x)); }
double rectified(double x, double, double) { return x < 0 ? 0 : x; }
double hyperbolic_slope(double grad, double y, double) { return grad * (1 - y * y); }
double logistic_slope(double grad, double y, double) { return grad * y * (1 - y); }
double above(double grad, double x, double threshold) { return x <= threshold ? 0 : grad; }

constexpr double kCubic = 0.044715;
constexpr double kRootTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;

double normal_cdf(double x, bool approximate) {
  return approximate ? (1 + std::tanh(kRootTwoOverPi * (x + kCubic * x * x * x))) / 2
                     : std::erfc(-x / std::numbers::sqrt2) / 2;
}

double gelu_value(double x, double, double approximate) { return x * normal_cdf(x, approximate); }

double gelu_slope(double grad, double x, double approximate) {
  const double cdf = normal_cdf(x, approximate);
  const double density = approximate
                             ? 2 * cdf * (1 - cdf) * kRootTwoOverPi * (1 + 3 * kCubic * x * x)
                             : std::exp(-x * x / 2) * kRootTwoOverPi / 2;
  return grad * (cdf + x * density);
}

template <Formula kFormula>
Plan unary(Handle self, Handle out) {
  return with_number(self, 0, 0, out, kFormula);
}

template <Formula kFormula>
Plan binary(Handle self, Handle other, Handle out) {
  return with_tensor(self, other, 0, out, kFormula);
}

template <Formula kFormula>
Plan binary_alpha(Handle self, Handle other, Handle alpha, Handle out) {
  return with_tensor(self, other, scalar_at(alpha), out, kFormula);
}

template <Formula kFormula>
Plan scalar(Handle self, Handle other, Handle out) {
  return with_number(self, scalar_at(other), 0, out, kFormula);
}

template <Formula kFormula>
Plan scalar_alpha(Handle self, Handle other, Handle alpha, Handle out) {
  return with_number(self, scalar_at(other), scalar_at(alpha), out, kFormula);
}

template <Formula kFormula>
Plan from_output(Handle grad, Handle output, Handle out) {
  return gradient(grad, output, 0, out, kFormula);
}

Plan add_in_place(Handle self, Handle other, Handle alpha) {
  return binary_alpha<plus>(self, other, alpha, self);
}

Plan threshold_backward(Handle grad, Handle self, Handle threshold, Handle out) {
  return gradient(grad, self, scalar_at(threshold), out, above);
}

Plan gelu_v2(Handle x, int64_t approximate, Handle y) {
  check(approximate == 0 || approximate == 1, "approximate must be 0 or 1");
  return with_number(x, 0, approximate, y, gelu_value);
}

Plan gelu_backward_v2(Handle grad, Handle self, const char* approximate, Handle out) {
  require(approximate != nullptr, kOpNullptr, "null approximate");
  const std::string_view mode = approximate;
  check(mode == "none" || mode == "tanh", "approximate must be none or tanh");
  return gradient(grad, self, mode == "tanh", out, gelu_slope);
}

// The first versions are reported to use tanh on devices, whatever their header says.
Plan gelu(Handle x, Handle y) { return gelu_v2(x, 1, y); }
Plan gelu_backward(Handle grad, Handle self, Handle out) {
  return gelu_backward_v2(grad, self, "tanh", out);
}

Plan copy(Handle target, Handle source) {
  const View& to = view_at(target);
  return {{view_at(source).broadcast_to(to.dims)}, {to}, [](Views in, Views outs) {
            outs[0].assign(in[0]);
          }};
}

Plan cast(Handle self, int type, Handle out) {
  check(shaped(view_at(out), view_at(self).dims).type == type, "out is not of the type asked for");
  return copy(out, self);
}

Plan fill_with(Handle target, long double value) {
  return {{}, {view_at(target)}, [=](Views, Views outs) { outs[0].fill(value); }};
}

Plan fill(Handle target, Handle value) { return fill_with(target, scalar_at(value)); }
Plan zero(Handle target) { return fill_with(target, 0); }

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(Add, binary_alpha<plus>)
NPU_SIM_OPERATOR(Sub, binary_alpha<minus>)
NPU_SIM_OPERATOR(Adds, scalar_alpha<plus>)
NPU_SIM_OPERATOR(Subs, scalar_alpha<minus>)
NPU_SIM_OPERATOR(InplaceAdd, add_in_place)
NPU_SIM_OPERATOR(Mul, binary<times>)
NPU_SIM_OPERATOR(Div, binary<over>)
NPU_SIM_OPERATOR(Muls, scalar<times>)
NPU_SIM_OPERATOR(Divs, scalar<over>)
NPU_SIM_OPERATOR(Neg, unary<negative>)
NPU_SIM_OPERATOR(Exp, unary<exponential>)
NPU_SIM_OPERATOR(Log, unary<logarithm>)
NPU_SIM_OPERATOR(Sqrt, unary<root>)
NPU_SIM_OPERATOR(Tanh, unary<hyperbolic>)
NPU_SIM_OPERATOR(Sigmoid, unary<logistic>)
NPU_SIM_OPERATOR(Relu, unary<rectified>)
NPU_SIM_OPERATOR(Gelu, gelu)
NPU_SIM_OPERATOR(GeluV2, gelu_v2)
NPU_SIM_OPERATOR(Cast, cast)
NPU_SIM_OPERATOR(InplaceCopy, copy)
NPU_SIM_OPERATOR(InplaceFillScalar, fill)
NPU_SIM_OPERATOR(InplaceZero, zero)
NPU_SIM_OPERATOR(ThresholdBackward, threshold_backward)
NPU_SIM_OPERATOR(TanhBackward, from_output<hyperbolic_slope>)
NPU_SIM_OPERATOR(SigmoidBackward, from_output<logistic_slope>)
NPU_SIM_OPERATOR(GeluBackward, gelu_backward)
NPU_SIM_OPERATOR(GeluBackwardV2, gelu_backward_v2)
