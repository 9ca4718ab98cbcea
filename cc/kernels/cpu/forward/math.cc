#include <cmath>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::cpu {
namespace {

// Integers are whole already.
template <Loop op>
void round_with(const Tensor& x, Operands operands, const Tensor& out) {
  if (is_floating(x.dtype())) return map<op>(operands, out);
  copy_into(out, x);
}

}  // namespace

void reciprocal(const Tensor& x, Tensor* out) { map<Loop::reciprocal>({x}, *out); }
void sqrt(const Tensor& x, Tensor* out) { map<Loop::sqrt>({x}, *out); }
void rsqrt(const Tensor& x, Tensor* out) { map<Loop::rsqrt>({x}, *out); }
void exp(const Tensor& x, Tensor* out) { map<Loop::exp>({x}, *out, Grain::kCostly); }
void expm1(const Tensor& x, Tensor* out) { map<Loop::expm1>({x}, *out, Grain::kCostly); }
void log(const Tensor& x, Tensor* out) { map<Loop::log>({x}, *out, Grain::kCostly); }
void log2(const Tensor& x, Tensor* out) { map<Loop::log2>({x}, *out, Grain::kCostly); }
void log10(const Tensor& x, Tensor* out) { map<Loop::log10>({x}, *out, Grain::kCostly); }
void log1p(const Tensor& x, Tensor* out) { map<Loop::log1p>({x}, *out, Grain::kCostly); }
void sin(const Tensor& x, Tensor* out) { map<Loop::sin>({x}, *out, Grain::kCostly); }
void cos(const Tensor& x, Tensor* out) { map<Loop::cos>({x}, *out, Grain::kCostly); }
void tan(const Tensor& x, Tensor* out) { map<Loop::tan>({x}, *out, Grain::kCostly); }
void asin(const Tensor& x, Tensor* out) { map<Loop::asin>({x}, *out, Grain::kCostly); }
void acos(const Tensor& x, Tensor* out) { map<Loop::acos>({x}, *out, Grain::kCostly); }
void atan(const Tensor& x, Tensor* out) { map<Loop::atan>({x}, *out, Grain::kCostly); }
void sinh(const Tensor& x, Tensor* out) { map<Loop::sinh>({x}, *out, Grain::kCostly); }
void cosh(const Tensor& x, Tensor* out) { map<Loop::cosh>({x}, *out, Grain::kCostly); }
void tanh(const Tensor& x, Tensor* out) { map<Loop::tanh>({x}, *out, Grain::kCostly); }
void erf(const Tensor& x, Tensor* out) { map<Loop::erf>({x}, *out, Grain::kCostly); }

void floor(const Tensor& x, Tensor* out) { round_with<Loop::floor>(x, {x}, *out); }
void ceil(const Tensor& x, Tensor* out) { round_with<Loop::ceil>(x, {x}, *out); }
void trunc(const Tensor& x, Tensor* out) { round_with<Loop::trunc>(x, {x}, *out); }

void round(const Tensor& x, int decimals, Tensor* out) {
  const double power = std::pow(10.0, std::fabs(decimals));
  round_with<Loop::round_scaled>(x, {x, decimals > 0 ? power : 1, decimals < 0 ? power : 1}, *out);
}

}  // namespace oarlock::cpu
