// Simulated operators that treat each element alone.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "cc/npu/sim/operator.h"

namespace npu_sim {
namespace {

// A scalar such as `alpha`, which has no say in the type of the result.
struct Factor : Scalar {
  using Scalar::Scalar;
};

struct Operand {
  enum class Kind { kTensor, kCondition, kScalar, kFactor };

  Operand(const View& view, Kind kind = Kind::kTensor) : kind(kind), type(view.type), view(view) {}
  Operand(const Scalar& scalar) : kind(Kind::kScalar), type(scalar.type), value(scalar.value) {}
  Operand(const Factor& factor) : kind(Kind::kFactor), type(factor.type), value(factor.value) {}
  Operand(Number constant) : kind(Kind::kFactor), type(kInt64), value(constant) {}

  Kind kind;
  int type;
  View view;
  Number value = 0;
};

using Kind = Operand::Kind;
using Operands = std::vector<Operand>;

enum class Gives { kPromoted, kFloating, kBool };

struct Rule {
  Types takes;
  Number (*formula)(Number a, Number b, Number c, Number d);
  Gives gives = Gives::kPromoted;
  bool uniform = false;  // All tensors have one shape and type.
  int least_rank = 0;
  bool keeps_scalar_for_bfloat16 = false;
};

int common_type(const Rule& rule, const Operands& operands) {
  int type = kBool;
  for (const Operand& operand : operands) {
    if (operand.kind == Kind::kTensor) type = promoted(type, operand.type);
  }
  for (const Operand& operand : operands) {
    if (operand.kind != Kind::kScalar || is_floating(type)) continue;
    if (is_floating(operand.type)) type = kFloat;
    if (type == kBool && operand.type != kBool) type = kInt64;
  }
  return rule.gives == Gives::kFloating && !is_floating(type) ? kFloat : type;
}

Number scalar_as(int type, const Rule& rule, const Operand& scalar) {
  if (!is_floating(type)) {
    check(!is_floating(scalar.type), "a floating factor for an integer result");
    return scalar.value;
  }
  const bool kept = scalar.kind == Kind::kFactor || chip_is(Chip::k950) ||
                    (rule.keeps_scalar_for_bfloat16 && type == kBfloat16 && scalar.type == kDouble);
  return rounded(scalar.value, kept ? promoted(type, kFloat) : type);
}

Work map(const Rule& rule, Operands operands, const View& out) {
  const int type = common_type(rule, operands);
  const int result = rule.gives == Gives::kBool ? kBool : type;
  Dims dims;
  for (Operand& operand : operands) {
    if (!operand.view.given) {
      operand.value = scalar_as(type, rule, operand);
      continue;
    }
    if (operand.kind == Kind::kTensor) expect(operand.view, rule.takes);
    if (rule.uniform) expect_like(operand.view, out);
    expect_rank(operand.view, rule.least_rank);
    dims = broadcast(dims, operand.view.dims);
  }
  expect(out, kAllTypes, dims);
  expect_castable(result, out);
  return [=, formula = rule.formula] {
    Numbers results(out.count());
    std::array<Numbers, 4> columns;
    for (size_t i = 0; i < columns.size(); ++i) {
      const Operand operand = i < operands.size() ? operands[i] : Operand(0);
      columns[i] = operand.view.given ? operand.view.broadcast_to(dims).read_exactly()
                                      : Numbers(results.size(), operand.value);
      if (operand.kind != Kind::kTensor || operand.type == type) continue;
      for (Number& value : columns[i]) value = rounded(value, type);
    }
    const auto& [a, b, c, d] = columns;
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = formula(a[i], b[i], c[i], d[i]);
      if (result != out.type) results[i] = rounded(results[i], result);
    }
    out.write(results);
  };
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
Number larger(Number a, Number b) { return a > b || std::isnan(a) ? a : b; }
Number smaller(Number a, Number b) { return a < b || std::isnan(a) ? a : b; }

Number power(Number base, Number exponent) {
  const bool whole = base == std::trunc(base) && exponent == std::trunc(exponent) && exponent >= 0;
  return whole ? std::round(std::pow(base, exponent)) : std::pow(double(base), double(exponent));
}

// With the sign of the divisor.
Number modulo(Number a, Number b) {
  const Number rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

constexpr double kCubic = 0.044715;
constexpr double kRootTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;

double normal_cdf(double x, bool approximate) {
  return approximate ? (1 + std::tanh(kRootTwoOverPi * (x + kCubic * x * x * x))) / 2
                     : std::erfc(-x / std::numbers::sqrt2) / 2;
}

double gelu_slope(double x, bool approximate) {
  const double cdf = normal_cdf(x, approximate);
  const double density = approximate
                             ? 2 * cdf * (1 - cdf) * kRootTwoOverPi * (1 + 3 * kCubic * x * x)
                             : std::exp(-x * x / 2) * kRootTwoOverPi / 2;
  return cdf + x * density;
}

// The operands are a, b, c and d, in the order of the operator's parameters.
#define FORMULA(...)                                                 \
  [](Number a, [[maybe_unused]] Number b, [[maybe_unused]] Number c, \
     [[maybe_unused]] Number d) -> Number { return __VA_ARGS__; }

constexpr Rule real(Number (*formula)(Number, Number, Number, Number)) {
  return {kNumbersAndBool, formula, Gives::kFloating};
}

constexpr Rule uniform(Number (*formula)(Number, Number, Number, Number), int least_rank = 0) {
  return {.takes = kFloats, .formula = formula, .uniform = true, .least_rank = least_rank};
}

constexpr Rule kAdd{kNumbersAndBool, FORMULA(a + c * b)};
constexpr Rule kSub{kNumbers, FORMULA(a - c * b)};
constexpr Rule kRsub{kNumbers, FORMULA(b - c * a)};
constexpr Rule kMul{
    .takes = kNumbersAndBool, .formula = FORMULA(a * b), .keeps_scalar_for_bfloat16 = true};
constexpr Rule kDiv{.takes = kNumbersAndBool,
                    .formula = FORMULA(a / b),
                    .gives = Gives::kFloating,
                    .keeps_scalar_for_bfloat16 = true};
constexpr Rule kAddcmul{kNumbers, FORMULA(a + d * b * c)};
constexpr Rule kPow{kNumbersAndBool, FORMULA(power(a, b))};
constexpr Rule kMaximum{kNumbersAndBool, FORMULA(larger(a, b))};
constexpr Rule kMinimum{kNumbersAndBool, FORMULA(smaller(a, b))};
constexpr Rule kClamp{
    .takes = kNumbers, .formula = FORMULA(smaller(larger(a, b), c)), .least_rank = 1};
constexpr Rule kAtLeast{.takes = kNumbers, .formula = kMaximum.formula, .least_rank = 1};
constexpr Rule kAtMost{.takes = kNumbers, .formula = kMinimum.formula, .least_rank = 1};
constexpr Rule kWhere{kAllTypes, FORMULA(a != 0 ? b : c)};
constexpr Rule kNeg{kNumbers, FORMULA(-a)};
constexpr Rule kAbs{kNumbersAndBool, FORMULA(std::abs(a))};
constexpr Rule kRelu{kNumbers, FORMULA(a < 0 ? 0 : a)};
constexpr Rule kSign{.takes = kNumbersAndBool & ~only(kUint8),
                     .formula = FORMULA((a > 0) - (a < 0)),
                     .uniform = true,
                     .least_rank = 1};

constexpr Rule kExp = real(FORMULA(std::exp(double(a))));
constexpr Rule kLog = real(FORMULA(std::log(double(a))));
constexpr Rule kSqrt = real(FORMULA(std::sqrt(double(a))));
constexpr Rule kRsqrt = real(FORMULA(1 / std::sqrt(double(a))));
constexpr Rule kReciprocal = real(FORMULA(1 / a));
constexpr Rule kTanh = real(FORMULA(std::tanh(double(a))));
constexpr Rule kSigmoid = real(FORMULA(logistic(a)));
// Past these magnitudes no accuracy is promised, and the simulator gives none.
constexpr Rule kSin = real(FORMULA(std::sin(std::abs(a) > 1e7 ? 0 * double(a) : double(a))));
constexpr Rule kCos = real(FORMULA(std::cos(std::abs(a) > 1e7 ? 0 * double(a) : double(a))));
constexpr Rule kTan = real(FORMULA(std::tan(std::abs(a) > 65504 ? 0 * double(a) : double(a))));
constexpr Rule kErf{kFloats | only(kDouble) | only(kInt64) | only(kBool),
                    FORMULA(std::erf(double(a))), Gives::kFloating};

constexpr Rule kLog1p = real(FORMULA(std::log1p(double(a))));
constexpr Rule kExpm1{kFloats | only(kInt64) | only(kBool), FORMULA(std::expm1(double(a))),
                      Gives::kFloating};
constexpr Rule kLog2 = real(FORMULA(std::log2(double(a))));
constexpr Rule kLog10 = uniform(FORMULA(std::log10(double(a))));
constexpr Rule kAsin = real(FORMULA(std::asin(double(a))));
constexpr Rule kAcos = real(FORMULA(std::acos(double(a))));
constexpr Rule kAtan = real(FORMULA(std::atan(double(a))));
constexpr Rule kSinh = real(FORMULA(std::sinh(double(a))));
constexpr Rule kCosh = real(FORMULA(std::cosh(double(a))));
constexpr Rule kFloor = uniform(FORMULA(std::floor(a)));
constexpr Rule kCeil = uniform(FORMULA(std::ceil(a)));
constexpr Rule kTrunc = uniform(FORMULA(std::trunc(a)));
// A zero loses its sign.
constexpr Rule kRound = uniform(FORMULA(std::abs(a) <= 0.5 ? 0 : std::nearbyint(a)));
constexpr Rule kAtan2 = real(FORMULA(std::atan2(double(a), double(b))));
constexpr Rule kFloorDivide{kNumbers, FORMULA(std::floor(a / b))};
constexpr Rule kRemainder{kFloats | kIndices, FORMULA(modulo(a, b))};
// An int32 is promised to be right only up to 2^24, as far as a float32 holds it.
constexpr Rule kInt32Remainder{kIndices, FORMULA(modulo(float(a), b))};
constexpr Rule kBitAnd{kIntegers | only(kBool), FORMULA(int64_t(a) & int64_t(b))};
constexpr Rule kBitOr{kIntegers | only(kBool), FORMULA(int64_t(a) | int64_t(b))};
constexpr Rule kBitXor{kIntegers | only(kBool), FORMULA(int64_t(a) ^ int64_t(b))};
constexpr Rule kBitNot{kIntegers, FORMULA(~int64_t(a))};

constexpr Rule kSilu = uniform(FORMULA(a * logistic(a)));
constexpr Rule kGelu = uniform(FORMULA(a * normal_cdf(a, b != 0)));
constexpr Rule kSiluSlope = uniform(FORMULA(a * logistic(b) * (1 + b * logistic(-b))), 1);
constexpr Rule kGeluSlope = uniform(FORMULA(a * gelu_slope(b, c != 0)));
constexpr Rule kTanhSlope = uniform(FORMULA(a * (1 - b * b)));
constexpr Rule kSigmoidSlope = uniform(FORMULA(a * b * (1 - b)));
constexpr Rule kAbove = uniform(FORMULA(b <= c ? 0 : a));

constexpr Rule kEq{kAllTypes, FORMULA(a == b), Gives::kBool};
constexpr Rule kNe{kAllTypes, FORMULA(a != b), Gives::kBool};
constexpr Rule kLt{kAllTypes, FORMULA(a < b), Gives::kBool};
constexpr Rule kLe{kAllTypes, FORMULA(a <= b), Gives::kBool};
constexpr Rule kGt{kAllTypes, FORMULA(a > b), Gives::kBool};
constexpr Rule kGe{kAllTypes, FORMULA(a >= b), Gives::kBool};
constexpr Rule kAnd{kNumbersAndBool, FORMULA(a != 0 && b != 0), Gives::kBool};
constexpr Rule kOr{kNumbersAndBool, FORMULA(a != 0 || b != 0), Gives::kBool};
constexpr Rule kXor{kNumbersAndBool, FORMULA((a != 0) != (b != 0)), Gives::kBool};
constexpr Rule kNot{kNumbersAndBool, FORMULA(a == 0), Gives::kBool};
constexpr Rule kFinite{kFloats, FORMULA(std::isfinite(a)), Gives::kBool};

#undef FORMULA

template <const Rule& kRule, typename... Others>
struct Apply {
  static Work to_out(In self, Others... others, Out out) {
    return map(kRule, {self, others...}, out);
  }
  static Work in_place(Out self, Others... others) { return map(kRule, {self, others...}, self); }
};

template <const Rule& kRule, typename... Others>
constexpr auto each = Apply<kRule, Others...>::to_out;

Work is_finite(In self, Out out) {
  expect(out, only(kBool));
  return map(kFinite, {self}, out);
}

Work bitwise_not(In self, Out out) {
  expect_like(out, self);
  return map(self.type == kBool ? kNot : kBitNot, {self}, out);
}

Work remainder_of(In self, In other, Out out) {
  const bool is_int32 = promoted(self.type, other.type) == kInt32;
  return map(is_int32 ? kInt32Remainder : kRemainder, {self, other}, out);
}

Work where(In condition, In self, In other, Out out) {
  expect(condition, only(kBool) | only(kUint8));
  return map(kWhere, {{condition, Kind::kCondition}, self, other}, out);
}

Work pow_scalar(In self, Scalar exponent, Out out) {
  check(is_floating(self.type) || is_floating(exponent.type) || exponent.value >= 0,
        "an integer to a negative power");
  check(self.type != kBool || exponent.type != kBool, "bool to the power of bool");
  return map(kPow, {self, exponent}, out);
}

template <typename Bound>
Work clamp(In self, Handle least, Handle most, Out out) {
  require(least || most, kOpNullptr, "both bounds are null");
  if (least && most) return map(kClamp, {self, Bound(least), Bound(most)}, out);
  return map(least ? kAtLeast : kAtMost, {self, Bound(least ? least : most)}, out);
}

Work gelu_v2(In x, int64_t approximate, Out y) {
  check(approximate == 0 || approximate == 1, "approximate must be 0 or 1");
  return map(kGelu, {x, Number(approximate)}, y);
}

Work gelu_backward_v2(In grad, In self, Text approximate, Out out) {
  check(approximate == "none" || approximate == "tanh", "approximate must be none or tanh");
  return map(kGeluSlope, {grad, self, Number(approximate == "tanh")}, out);
}

// The first versions are reported to use tanh on devices, whatever their header says.
Work gelu(In x, Out y) { return gelu_v2(x, 1, y); }
Work gelu_backward(In grad, In self, Out out) {
  return map(kGeluSlope, {grad, self, Number(1)}, out);
}

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(Add, each<kAdd, In, Factor>)
NPU_SIM_OPERATOR(Adds, each<kAdd, Scalar, Factor>)
NPU_SIM_OPERATOR(InplaceAdd, Apply<kAdd, In, Factor>::in_place)
NPU_SIM_OPERATOR(InplaceAdds, Apply<kAdd, Scalar, Factor>::in_place)
NPU_SIM_OPERATOR(Sub, each<kSub, In, Factor>)
NPU_SIM_OPERATOR(Subs, each<kSub, Scalar, Factor>)
NPU_SIM_OPERATOR(Rsubs, each<kRsub, Scalar, Factor>)
NPU_SIM_OPERATOR(Mul, each<kMul, In>)
NPU_SIM_OPERATOR(Muls, each<kMul, Scalar>)
NPU_SIM_OPERATOR(InplaceMuls, Apply<kMul, Scalar>::in_place)
NPU_SIM_OPERATOR(Div, each<kDiv, In>)
NPU_SIM_OPERATOR(Divs, each<kDiv, Scalar>)
NPU_SIM_OPERATOR(Addcmul, each<kAddcmul, In, In, Factor>)
NPU_SIM_OPERATOR(PowTensorTensor, each<kPow, In>)
NPU_SIM_OPERATOR(PowTensorScalar, pow_scalar)
NPU_SIM_OPERATOR(Maximum, each<kMaximum, In>)
NPU_SIM_OPERATOR(Minimum, each<kMinimum, In>)
NPU_SIM_OPERATOR(Clamp, clamp<Scalar>)
NPU_SIM_OPERATOR(ClampTensor, clamp<In>)
NPU_SIM_OPERATOR(SWhere, where)
NPU_SIM_OPERATOR(Neg, each<kNeg>)
NPU_SIM_OPERATOR(Abs, each<kAbs>)
NPU_SIM_OPERATOR(Relu, each<kRelu>)
NPU_SIM_OPERATOR(Sign, each<kSign>)
NPU_SIM_OPERATOR(Exp, each<kExp>)
NPU_SIM_OPERATOR(Log, each<kLog>)
NPU_SIM_OPERATOR(Sqrt, each<kSqrt>)
NPU_SIM_OPERATOR(Rsqrt, each<kRsqrt>)
NPU_SIM_OPERATOR(Reciprocal, each<kReciprocal>)
NPU_SIM_OPERATOR(Tanh, each<kTanh>)
NPU_SIM_OPERATOR(Sigmoid, each<kSigmoid>)
NPU_SIM_OPERATOR(Sin, each<kSin>)
NPU_SIM_OPERATOR(Cos, each<kCos>)
NPU_SIM_OPERATOR(Erf, each<kErf>)
NPU_SIM_OPERATOR(Silu, each<kSilu>)
NPU_SIM_OPERATOR(Gelu, gelu)
NPU_SIM_OPERATOR(GeluV2, gelu_v2)
NPU_SIM_OPERATOR(GeluBackward, gelu_backward)
NPU_SIM_OPERATOR(GeluBackwardV2, gelu_backward_v2)
NPU_SIM_OPERATOR(SiluBackward, each<kSiluSlope, In>)
NPU_SIM_OPERATOR(TanhBackward, each<kTanhSlope, In>)
NPU_SIM_OPERATOR(SigmoidBackward, each<kSigmoidSlope, In>)
NPU_SIM_OPERATOR(ThresholdBackward, each<kAbove, In, Scalar>)
NPU_SIM_OPERATOR(EqTensor, each<kEq, In>)
NPU_SIM_OPERATOR(EqScalar, each<kEq, Scalar>)
NPU_SIM_OPERATOR(NeTensor, each<kNe, In>)
NPU_SIM_OPERATOR(NeScalar, each<kNe, Scalar>)
NPU_SIM_OPERATOR(LtTensor, each<kLt, In>)
NPU_SIM_OPERATOR(LtScalar, each<kLt, Scalar>)
NPU_SIM_OPERATOR(LeTensor, each<kLe, In>)
NPU_SIM_OPERATOR(LeScalar, each<kLe, Scalar>)
NPU_SIM_OPERATOR(GtTensor, each<kGt, In>)
NPU_SIM_OPERATOR(GtScalar, each<kGt, Scalar>)
NPU_SIM_OPERATOR(GeTensor, each<kGe, In>)
NPU_SIM_OPERATOR(GeScalar, each<kGe, Scalar>)
NPU_SIM_OPERATOR(LogicalAnd, each<kAnd, In>)
NPU_SIM_OPERATOR(LogicalOr, each<kOr, In>)
NPU_SIM_OPERATOR(LogicalXor, each<kXor, In>)
NPU_SIM_OPERATOR(LogicalNot, each<kNot>)
NPU_SIM_OPERATOR(IsFinite, is_finite)
NPU_SIM_OPERATOR(Log1p, each<kLog1p>)
NPU_SIM_OPERATOR(Expm1, each<kExpm1>)
NPU_SIM_OPERATOR(Log2, each<kLog2>)
NPU_SIM_OPERATOR(Log10, each<kLog10>)
NPU_SIM_OPERATOR(Tan, each<kTan>)
NPU_SIM_OPERATOR(Asin, each<kAsin>)
NPU_SIM_OPERATOR(Acos, each<kAcos>)
NPU_SIM_OPERATOR(Atan, each<kAtan>)
NPU_SIM_OPERATOR(Sinh, each<kSinh>)
NPU_SIM_OPERATOR(Cosh, each<kCosh>)
NPU_SIM_OPERATOR(Floor, each<kFloor>)
NPU_SIM_OPERATOR(Ceil, each<kCeil>)
NPU_SIM_OPERATOR(Trunc, each<kTrunc>)
NPU_SIM_OPERATOR(Round, each<kRound>)
NPU_SIM_OPERATOR(Atan2, each<kAtan2, In>)
NPU_SIM_OPERATOR(FloorDivide, each<kFloorDivide, In>)
NPU_SIM_OPERATOR(RemainderTensorTensor, remainder_of)
NPU_SIM_OPERATOR(BitwiseAndTensor, each<kBitAnd, In>)
NPU_SIM_OPERATOR(BitwiseOrTensor, each<kBitOr, In>)
NPU_SIM_OPERATOR(BitwiseXorTensor, each<kBitXor, In>)
NPU_SIM_OPERATOR(BitwiseNot, bitwise_not)
