// Arithmetic on bools, ints and floats, with Python's results. Ints stop at 64 bits.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "cc/graph/executor/primitives.h"

namespace oarlock::graph {
namespace {

int64_t integer(Scalar a) { return a.to<int64_t>(); }
double real(Scalar a) { return a.to<double>(); }
// Holds any int or float exactly, so that the two compare as in Python.
long double exact(Scalar a) {
  return a.is_floating() ? static_cast<long double>(real(a)) : static_cast<long double>(integer(a));
}
bool any_floating(Scalar a, Scalar b) { return a.is_floating() || b.is_floating(); }

void check_fits(bool fits) {
  OARLOCK_CHECK(fits, OverflowError, "an int in a converted function must fit in 64 bits");
}
void check_divisor(Scalar b) { OARLOCK_CHECK(real(b) != 0, ZeroDivisionError, "division by zero"); }
void check_integers(Scalar a, Scalar b) {
  OARLOCK_CHECK(!any_floating(a, b), TypeError, "bitwise operators do not take a float");
}

Scalar add(Scalar a, Scalar b) {
  if (any_floating(a, b)) return real(a) + real(b);
  int64_t sum;
  check_fits(!__builtin_add_overflow(integer(a), integer(b), &sum));
  return sum;
}

Scalar subtract(Scalar a, Scalar b) {
  if (any_floating(a, b)) return real(a) - real(b);
  int64_t difference;
  check_fits(!__builtin_sub_overflow(integer(a), integer(b), &difference));
  return difference;
}

Scalar multiply(Scalar a, Scalar b) {
  if (any_floating(a, b)) return real(a) * real(b);
  int64_t product;
  check_fits(!__builtin_mul_overflow(integer(a), integer(b), &product));
  return product;
}

Scalar negate(Scalar a) { return a.is_floating() ? Scalar(-real(a)) : subtract(0, a); }

Scalar divide(Scalar a, Scalar b) {
  check_divisor(b);
  const bool doubles_hold_them = exact(a) == real(a) && exact(b) == real(b);
  if (any_floating(a, b) || doubles_hold_them) return real(a) / real(b);
  return static_cast<double>(exact(a) / exact(b));
}

// The remainder has the sign of the divisor.
Scalar modulo(Scalar a, Scalar b) {
  check_divisor(b);
  if (any_floating(a, b)) {
    const double rest = std::fmod(real(a), real(b));
    if (rest == 0) return std::copysign(0.0, real(b));
    return (rest < 0) == (real(b) < 0) ? rest : rest + real(b);
  }
  const int64_t rest = integer(b) == -1 ? 0 : integer(a) % integer(b);
  return rest == 0 || (rest < 0) == (integer(b) < 0) ? rest : rest + integer(b);
}

Scalar floor_divide(Scalar a, Scalar b) {
  check_divisor(b);
  if (any_floating(a, b)) {
    // Flooring a / b would be off by one where that quotient rounds up to a whole number.
    const double rest = std::fmod(real(a), real(b));
    const bool below = rest != 0 && (rest < 0) != (real(b) < 0);
    const double nearly_whole = (real(a) - rest) / real(b) - (below ? 1 : 0);
    if (nearly_whole == 0) return std::copysign(0.0, real(a) / real(b));
    const double whole = std::floor(nearly_whole);
    return nearly_whole - whole > 0.5 ? whole + 1 : whole;
  }
  if (integer(b) == -1) return negate(a);
  const bool below = integer(a) % integer(b) != 0 && (integer(a) < 0) != (integer(b) < 0);
  return integer(a) / integer(b) - (below ? 1 : 0);
}

Scalar power(Scalar a, Scalar b) {
  if (!any_floating(a, b) && integer(b) >= 0) {
    Scalar result = 1;
    for (int64_t exponent = integer(b); exponent > 0; exponent >>= 1) {
      if (exponent & 1) result = multiply(result, a);
      if (exponent > 1) a = multiply(a, a);
    }
    return result;
  }
  const double result = std::pow(real(a), real(b));
  if (std::isfinite(real(a)) && std::isfinite(real(b))) {
    OARLOCK_CHECK(real(a) != 0 || real(b) >= 0, ZeroDivisionError,
                  "zero cannot be raised to a negative power");
    OARLOCK_CHECK(!std::isnan(result), ValueError, a, " to the power ", b, " is a complex number");
    OARLOCK_CHECK(!std::isinf(result), OverflowError, a, " to the power ", b, " is too large");
  }
  return result;
}

template <class Operation>
Scalar bitwise(Scalar a, Scalar b) {
  check_integers(a, b);
  const int64_t bits = Operation()(integer(a), integer(b));
  return a.is_bool() && b.is_bool() ? Scalar(bits != 0) : Scalar(bits);
}

Scalar shift_right(Scalar a, Scalar b) {
  check_integers(a, b);
  OARLOCK_CHECK(integer(b) >= 0, ValueError, "negative shift count");
  return integer(a) >> std::min<int64_t>(integer(b), 63);
}

Scalar shift_left(Scalar a, Scalar b) {
  check_integers(a, b);
  OARLOCK_CHECK(integer(b) >= 0, ValueError, "negative shift count");
  if (integer(a) == 0) return 0;
  check_fits(integer(b) < 64 && (integer(a) << integer(b)) >> integer(b) == integer(a));
  return integer(a) << integer(b);
}

template <class Comparison>
Scalar compare(Scalar a, Scalar b) {
  if (!any_floating(a, b)) return Comparison()(integer(a), integer(b));
  return Comparison()(exact(a), exact(b));
}

Scalar absolute(Scalar a) {
  if (a.is_floating()) return std::fabs(real(a));
  return integer(a) < 0 ? negate(a) : Scalar(integer(a));
}

Scalar invert(Scalar a) {
  check_integers(a, a);
  return ~integer(a);
}

Scalar to_int(Scalar a) {
  if (!a.is_floating()) return integer(a);
  OARLOCK_CHECK(!std::isnan(real(a)), ValueError, "cannot convert float NaN to integer");
  check_fits(real(a) >= -0x1p63 && real(a) < 0x1p63);
  return static_cast<int64_t>(real(a));
}

Scalar to_float(Scalar a) { return real(a); }
Scalar round_down(Scalar a) { return to_int(a.is_floating() ? std::floor(real(a)) : a); }
Scalar round_up(Scalar a) { return to_int(a.is_floating() ? std::ceil(real(a)) : a); }
Scalar round_to_even(Scalar a) { return to_int(a.is_floating() ? std::nearbyint(real(a)) : a); }

// Through decimal text, which rounds the exact value as Python does.
Scalar round_to_digits(Scalar a, Scalar digits) {
  OARLOCK_CHECK(integer(digits) >= 0, ValueError, "cannot round to ", digits, " digits");
  constexpr int64_t kAllDigits = 323;
  if (!std::isfinite(real(a)) || integer(digits) > kAllDigits) return real(a);
  char text[2 * kAllDigits];
  std::snprintf(text, sizeof text, "%.*f", static_cast<int>(integer(digits)), real(a));
  return std::strtod(text, nullptr);
}

// What it means that a function of finite numbers is infinite.
enum class Infinity { POLE, TOO_LARGE };

Scalar checked_result(double result, double a, double b, Infinity infinity) {
  const bool appeared = std::isinf(result) && std::isfinite(a) && std::isfinite(b);
  const bool undefined = std::isnan(result) && !std::isnan(a) && !std::isnan(b);
  OARLOCK_CHECK(!undefined && !(appeared && infinity == Infinity::POLE), ValueError,
                "math domain error");
  OARLOCK_CHECK(!appeared, OverflowError, "math range error");
  return result;
}

template <double (*function)(double), Infinity kInfinity = Infinity::POLE>
Scalar math(Scalar a) {
  return checked_result(function(real(a)), real(a), 0, kInfinity);
}

template <double (*function)(double, double)>
Scalar math_of_two(Scalar a, Scalar b) {
  return checked_result(function(real(a), real(b)), real(a), real(b),
                        real(a) == 0 ? Infinity::POLE : Infinity::TOO_LARGE);
}

// glibc gave `hypot` of doubles a new version in 2.35, which would raise the wheel's platform tag.
double hypotenuse(double a, double b) { return static_cast<double>(hypotl(a, b)); }

template <double (*function)(double)>
Scalar gamma_like(Scalar a) {
  const bool at_pole = real(a) <= 0 && real(a) == std::floor(real(a));
  return checked_result(function(real(a)), real(a), 0,
                        at_pole ? Infinity::POLE : Infinity::TOO_LARGE);
}

int64_t natural(Scalar a) {
  OARLOCK_CHECK(integer(a) >= 0, ValueError, "the argument must not be negative, got ", a);
  return integer(a);
}

Scalar common_divisor(Scalar a, Scalar b) {
  return std::gcd(integer(absolute(a)), integer(absolute(b)));
}

Scalar integer_root(Scalar a) {
  const int64_t square = natural(a);
  auto root = static_cast<int64_t>(std::sqrt(real(a))) + 1;
  while (root > 0 && root > square / root) --root;
  return root;
}

Scalar factorial(Scalar a) {
  Scalar product = 1;
  for (int64_t factor = natural(a); factor > 1; --factor) product = multiply(product, factor);
  return product;
}

Scalar combinations(Scalar a, Scalar b) {
  const int64_t total = natural(a), chosen = natural(b);
  if (chosen > total) return 0;
  int64_t count = 1;
  for (int64_t i = 1; i <= std::min(chosen, total - chosen); ++i) {
    const int64_t shared = std::gcd(count, i);  // Dividing first, so that only the result must fit.
    count = integer(multiply(count / shared, (total - i + 1) / (i / shared)));
  }
  return count;
}

template <class T>
bool both_are_equal(const Datum& a, const Datum& b) {
  return a.as<T>() && b.as<T>() && *a.as<T>() == *b.as<T>();
}

bool equal(const Datum& a, const Datum& b) {
  for (const Datum* side : {&a, &b}) {
    if (side->is_undefined() || side->as_object()) side->throw_not_a("something to compare");
  }
  const auto is_numeric = [](const Datum& side) { return side.as<Scalar>() || side.as<Tensor>(); };
  if (is_numeric(a) && is_numeric(b)) return exact(a.number()) == exact(b.number());
  if (a.as_list() && b.as_list()) return std::ranges::equal(a.items(), b.items(), equal);
  return (a.is_none() && b.is_none()) || both_are_equal<std::string>(a, b) ||
         both_are_equal<DType>(a, b) || both_are_equal<Device>(a, b);
}

template <bool kWanted>
void run_equal(const Call& call) {
  call.output().fill(equal(call.input(0), call.input(1)) == kWanted);
}

template <bool kWanted>
void run_truth(const Call& call) {
  call.output().fill(call.input(0).truth() == kWanted);
}

// As with min and max, the result is one of the two, and the first unless the second beats it.
template <class Beats>
void run_choice(const Call& call) {
  const bool second = Beats()(exact(call.input(1).number()), exact(call.input(0).number()));
  call.output() = call.take(second ? 1 : 0);
}

void run_index(const Call& call) { call.output().fill(call.input(0).index()); }

template <Scalar (*function)(Scalar)>
constexpr Primitive unary(std::string_view name, const char* tensor_op = nullptr) {
  const auto run = [](const Call& call) { call.output().fill(function(call.input(0).number())); };
  return {name, run, 1, 1, tensor_op ? Gives::LIKE_INPUTS : Gives::NO_TENSOR, tensor_op};
}

template <Scalar (*function)(Scalar, Scalar)>
constexpr Primitive binary(std::string_view name, const char* tensor_op = nullptr) {
  const auto run = [](const Call& call) {
    call.output().fill(function(call.input(0).number(), call.input(1).number()));
  };
  return {name, run, 2, 1, tensor_op ? Gives::LIKE_INPUTS : Gives::NO_TENSOR, tensor_op};
}

constexpr Primitive kNumberPrimitives[] = {
    binary<add>("num.add", "add"),
    binary<subtract>("num.sub", "subtract"),
    binary<multiply>("num.mul", "multiply"),
    binary<divide>("num.truediv", "divide"),
    binary<floor_divide>("num.floordiv", "floor_divide"),
    binary<modulo>("num.mod", "remainder"),
    binary<power>("num.pow", "pow"),
    binary<bitwise<std::bit_and<>>>("num.and", "bitwise_and"),
    binary<bitwise<std::bit_or<>>>("num.or", "bitwise_or"),
    binary<bitwise<std::bit_xor<>>>("num.xor", "bitwise_xor"),
    binary<shift_left>("num.lshift"),
    binary<shift_right>("num.rshift"),
    binary<compare<std::less<>>>("num.lt", "less_than"),
    binary<compare<std::less_equal<>>>("num.le", "less_equal"),
    binary<compare<std::greater<>>>("num.gt", "greater_than"),
    binary<compare<std::greater_equal<>>>("num.ge", "greater_equal"),
    {"num.eq", run_equal<true>, 2, 1, Gives::LIKE_INPUTS, "equal"},
    {"num.ne", run_equal<false>, 2, 1, Gives::LIKE_INPUTS, "not_equal"},
    {"num.min", run_choice<std::less<>>, 2, 1, Gives::LIKE_INPUTS},
    {"num.max", run_choice<std::greater<>>, 2, 1, Gives::LIKE_INPUTS},
    unary<negate>("num.neg", "neg"),
    unary<absolute>("num.abs", "abs"),
    unary<invert>("num.invert", "bitwise_not"),
    unary<to_int>("num.int"),
    unary<to_float>("num.float"),
    unary<round_down>("num.floor"),
    unary<round_up>("num.ceil"),
    unary<round_to_even>("num.round"),
    unary<math<std::sqrt>>("num.sqrt"),
    unary<math<std::cbrt>>("num.cbrt"),
    unary<math<std::exp, Infinity::TOO_LARGE>>("num.exp"),
    unary<math<std::exp2, Infinity::TOO_LARGE>>("num.exp2"),
    unary<math<std::expm1, Infinity::TOO_LARGE>>("num.expm1"),
    unary<math<std::log>>("num.log"),
    unary<math<std::log2>>("num.log2"),
    unary<math<std::log10>>("num.log10"),
    unary<math<std::log1p>>("num.log1p"),
    unary<math<std::sin>>("num.sin"),
    unary<math<std::cos>>("num.cos"),
    unary<math<std::tan>>("num.tan"),
    unary<math<std::asin>>("num.asin"),
    unary<math<std::acos>>("num.acos"),
    unary<math<std::atan>>("num.atan"),
    unary<math<std::sinh, Infinity::TOO_LARGE>>("num.sinh"),
    unary<math<std::cosh, Infinity::TOO_LARGE>>("num.cosh"),
    unary<math<std::tanh>>("num.tanh"),
    unary<math<std::asinh>>("num.asinh"),
    unary<math<std::acosh>>("num.acosh"),
    unary<math<std::atanh>>("num.atanh"),
    unary<math<std::erf>>("num.erf"),
    unary<math<std::erfc>>("num.erfc"),
    unary<gamma_like<std::tgamma>>("num.gamma"),
    unary<gamma_like<std::lgamma>>("num.lgamma"),
    binary<math_of_two<std::atan2>>("num.atan2"),
    binary<math_of_two<std::copysign>>("num.copysign"),
    binary<math_of_two<std::fmod>>("num.fmod"),
    binary<math_of_two<hypotenuse>>("num.hypot"),
    binary<math_of_two<std::pow>>("num.float_pow"),
    binary<round_to_digits>("num.round_to"),
    binary<common_divisor>("num.gcd"),
    binary<combinations>("num.comb"),
    unary<integer_root>("num.isqrt"),
    unary<factorial>("num.factorial"),
    {"num.bool", run_truth<true>, 1},
    {"num.not", run_truth<false>, 1},
    {"num.index", run_index, 1},
};

}  // namespace

std::span<const Primitive> number_primitives() { return kNumberPrimitives; }

}  // namespace oarlock::graph
