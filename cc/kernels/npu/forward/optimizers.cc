// Optimizer steps and loss scaling, in float32 whatever the tensors are stored in.

#include <cmath>

#include "cc/kernels/npu/forward/arithmetic.h"

namespace oarlock::npu {
namespace {

using Tensors = std::vector<Tensor>;
using Outputs = std::vector<Tensor*>;

Tensor plus_scaled(const Tensor& x, const Tensor& y, double factor) {
  if (factor == 0) return x;
  Tensor result = empty_like(x);
  run(aclnn::kAdd, x, y, factor, result);
  return result;
}

Tensor as_line(const Tensor& x) { return flat(widened(x)); }

void store(const Tensor& line, const Tensor* out) { copy_into(flat(*out), line); }

// Calls `update(i)`, which writes only after its last operator, for each parameter.
template <class Update>
void update_each(const Tensors& params, const Update& update) {
  bool has_written = false;
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].numel() == 0) continue;
    try {
      update(i);
    } catch (const Declined& declined) {
      if (!has_written) throw;
      OARLOCK_THROW(Error, "only some tensors were updated, since ", declined.what());
    }
    has_written = true;
  }
}

// A chip that saturates shows an overflow as the largest finite number.
Tensor is_in_range(const Tensor& scaled, const Tensor& unscaled) {
  if (!saturates()) return tested(&isfinite, unscaled);
  return tested(&less_than, mapped(&abs, scaled), largest_finite(scaled.dtype()));
}

struct AdamStep {
  double rate;  // With both corrections of bias folded into it and into epsilon.
  double epsilon;
  double beta1;
  double beta2;
  double gradient_decay = 0;
  double shrink = 0;  // The share of a parameter that decoupled decay takes.
};

AdamStep adam_step(int64_t step, double rate, double beta1, double beta2, double epsilon) {
  const double second = std::sqrt(1 - std::pow(beta2, step));
  return {rate * second / (1 - std::pow(beta1, step)), epsilon * second, beta1, beta2};
}

struct AdamState {
  const Tensors& before;
  const Outputs& after;

  // What the fused operator updates in place.
  Tensor working_copy(size_t i) const {
    copy_into(*after[i], before[i]);
    return as_line(*after[i]);
  }
};

bool suits_fused_adam(const AdamStep& step) {
  constexpr double kLargestBeta = 0.999999;
  return (chip() == Chip::kA2 || chip() == Chip::k950) && step.rate > 0 &&
         std::isfinite(step.rate) && step.beta1 <= kLargestBeta && step.beta2 <= kLargestBeta;
}

void run_adam(const AdamStep& step, const Tensors& grads, AdamState params, AdamState first,
              AdamState second) {
  // The operator's own corrections have died away at this step, so it does not matter whether it
  // counts from 0 or from 1.
  constexpr int64_t kLateStep = 1'000'000'000;
  Tensor late_step;
  if (suits_fused_adam(step)) {
    late_step = flat(scalar_tensor(kLateStep, DType::INT64, grads[0].device()));
  }
  update_each(params.before, [&](size_t i) {
    Tensor param = params.working_copy(i);
    Tensor mean = first.working_copy(i);
    Tensor squares = second.working_copy(i);
    const Tensor grad = plus_scaled(as_line(grads[i]), param, step.gradient_decay);
    if (!late_step.defined() ||
        !launch(aclnn::kApplyAdamWV2, param, mean, squares, {}, grad, late_step, step.rate,
                step.beta1, step.beta2, step.shrink / step.rate, step.epsilon, false, false)) {
      mean = plus_scaled(mean * step.beta1, grad, 1 - step.beta1);
      squares = plus_scaled(squares * step.beta2, grad * grad, 1 - step.beta2);
      const Tensor direction = mean / (mapped(&sqrt, squares) + step.epsilon);
      param = plus_scaled(plus_scaled(param, param, -step.shrink), direction, -step.rate);
    }
    store(param, params.after[i]);
    store(mean, first.after[i]);
    store(squares, second.after[i]);
  });
}

}  // namespace

void check_finite_and_unscale(const Tensors& x, const Tensor& scale, Outputs out,
                              Tensor* found_infinite) {
  Tensor is_finite = filled(*found_infinite, {}, true);
  update_each(x, [&](size_t i) {
    const Tensor quotient = flat(x[i]) / scale;
    Tensor each = empty_like(is_finite);
    all(is_in_range(flat(x[i]), quotient), {}, false, &each);
    is_finite = is_finite & each;
    store(quotient, out[i]);
  });
  copy_into(*found_infinite, tested(&logical_not, is_finite));
}

void sgd(const Tensors& params, const Tensors& grads, double rate, double decay, Outputs out) {
  update_each(params, [&](size_t i) {
    const Tensor param = as_line(params[i]);
    store(plus_scaled(param, plus_scaled(as_line(grads[i]), param, decay), -rate), out[i]);
  });
}

void momentum(const Tensors& params, const Tensors& grads, const Tensors& velocities, double rate,
              double mu, bool nesterov, double decay, Outputs out, Outputs velocities_out) {
  update_each(params, [&](size_t i) {
    const Tensor param = as_line(params[i]);
    const Tensor grad = plus_scaled(as_line(grads[i]), param, decay);
    const Tensor velocity = plus_scaled(grad, as_line(velocities[i]), mu);
    store(plus_scaled(param, nesterov ? plus_scaled(grad, velocity, mu) : velocity, -rate), out[i]);
    store(velocity, velocities_out[i]);
  });
}

void adam(const Tensors& params, const Tensors& grads, const Tensors& moments1,
          const Tensors& moments2, int64_t step, double rate, double beta1, double beta2,
          double epsilon, double decay, Outputs out, Outputs moments1_out, Outputs moments2_out) {
  AdamStep update = adam_step(step, rate, beta1, beta2, epsilon);
  update.gradient_decay = decay;
  run_adam(update, grads, {params, out}, {moments1, moments1_out}, {moments2, moments2_out});
}

void adamw(const Tensors& params, const Tensors& grads, const Tensors& moments1,
           const Tensors& moments2, int64_t step, double rate, double beta1, double beta2,
           double epsilon, double decay, Outputs out, Outputs moments1_out, Outputs moments2_out) {
  AdamStep update = adam_step(step, rate, beta1, beta2, epsilon);
  update.shrink = rate * decay;
  run_adam(update, grads, {params, out}, {moments1, moments1_out}, {moments2, moments2_out});
}

}  // namespace oarlock::npu
