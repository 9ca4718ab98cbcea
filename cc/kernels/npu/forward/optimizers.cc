// Optimizer steps, composed of aclnn's arithmetic so that parameters never leave the device.

#include <algorithm>
#include <cmath>

#include "cc/kernels/npu/common.h"

namespace oarlock::npu {
namespace {

using Tensors = std::vector<Tensor>;
using Outputs = std::vector<Tensor*>;

// These kernels write in place many times, so they cannot give up half-way.
bool can_update(const Tensors& params, const Tensors& grads) {
  const auto suits = [](const Tensor& t) { return t.numel() == 0 || is_computable(t); };
  return std::all_of(params.begin(), params.end(), suits) &&
         std::all_of(grads.begin(), grads.end(), suits) && aclnn::kAdd.available() &&
         aclnn::kAdds.available() && aclnn::kMul.available() && aclnn::kMuls.available() &&
         aclnn::kDiv.available() && aclnn::kSqrt.available();
}

template <class Operator, class... Arguments>
void run(const Operator& op, const Arguments&... arguments) {
  OARLOCK_CHECK(launch(op, arguments...), Error, "an operator was not checked for before its use");
}

Tensor plus_scaled(const Tensor& x, const Tensor& y, double factor) {
  if (factor == 0) return x;
  const Tensor result = empty_like(x);
  run(aclnn::kAdd, x, y, factor, result);
  return result;
}

// out = keep * old + take * fresh
void blend(const Tensor& old, double keep, const Tensor& fresh, double take, const Tensor& out) {
  run(aclnn::kMuls, old, keep, out);
  run(aclnn::kAdd, out, fresh, take, out);
}

bool sgd(const Tensors& params, const Tensors& grads, double rate, double decay, Outputs out) {
  if (!can_update(params, grads)) return false;
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].numel() == 0) continue;
    run(aclnn::kAdd, params[i], plus_scaled(grads[i], params[i], decay), -rate, *out[i]);
  }
  return true;
}

bool momentum(const Tensors& params, const Tensors& grads, const Tensors& velocities, double rate,
              double mu, bool nesterov, double decay, Outputs out, Outputs velocities_out) {
  if (!can_update(params, grads)) return false;
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].numel() == 0) continue;
    const Tensor grad = plus_scaled(grads[i], params[i], decay);
    const Tensor& velocity = *velocities_out[i];
    blend(velocities[i], mu, grad, 1, velocity);
    run(aclnn::kAdd, params[i], nesterov ? plus_scaled(grad, velocity, mu) : velocity, -rate,
        *out[i]);
  }
  return true;
}

template <bool kDecoupledDecay>
bool adam(const Tensors& params, const Tensors& grads, const Tensors& moments1,
          const Tensors& moments2, int64_t step, double rate, double beta1, double beta2,
          double epsilon, double decay, Outputs out, Outputs moments1_out, Outputs moments2_out) {
  if (!can_update(params, grads)) return false;
  const double correction1 = 1 - std::pow(beta1, step);
  const double correction2 = 1 - std::pow(beta2, step);
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].numel() == 0) continue;
    const Tensor grad = plus_scaled(grads[i], params[i], kDecoupledDecay ? 0 : decay);
    const Tensor scratch = empty_like(grad);
    blend(moments1[i], beta1, grad, 1 - beta1, *moments1_out[i]);
    run(aclnn::kMul, grad, grad, scratch);
    blend(moments2[i], beta2, scratch, 1 - beta2, *moments2_out[i]);
    run(aclnn::kMuls, *moments2_out[i], 1 / correction2, scratch);
    run(aclnn::kSqrt, scratch, scratch);
    run(aclnn::kAdds, scratch, epsilon, 1, scratch);
    run(aclnn::kDiv, *moments1_out[i], scratch, scratch);
    const Tensor decayed = plus_scaled(params[i], params[i], kDecoupledDecay ? -rate * decay : 0);
    run(aclnn::kAdd, decayed, scratch, -rate / correction1, *out[i]);
  }
  return true;
}

[[gnu::constructor]] void add_kernels() {
  add_kernel("sgd", sgd);
  add_kernel("momentum", momentum);
  add_kernel("adam", adam<false>);
  add_kernel("adamw", adam<true>);
}

}  // namespace
}  // namespace oarlock::npu
