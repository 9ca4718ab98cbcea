// Each update makes one pass over each parameter and its state.
#include <algorithm>
#include <cmath>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/widening.h"
#include "cc/kernels/cpu/simd/optimizer_rows.h"

namespace oarlock::cpu {
namespace {

using Tensors = std::vector<Tensor>;
using Outputs = std::vector<Tensor*>;

// An output is its input, unless that is strided or overlaps another.
void start_from(const Tensors& inputs, const Outputs& outputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!outputs[i]->is_same(inputs[i])) copy_into(*outputs[i], inputs[i]);
  }
}

// A piece of a parameter and of what goes with it. State that the update does not keep is null.
template <class T>
struct Piece {
  T* param;
  const T* slope;
  T* first_state;
  T* second_state;
  int64_t length;
};

// Calls update(piece) on the thread pool. A list of state that is not kept is empty.
template <class Update>
void for_each_piece(const Outputs& params, const Tensors& grads, const Outputs& first_states,
                    const Outputs& second_states, const Update& update) {
  constexpr int64_t kGrain = 32768;
  Tensors slopes;
  slopes.reserve(grads.size());
  int64_t total = 0;
  for (const Tensor& grad : grads) {
    slopes.push_back(contiguous(grad));
    total += grad.numel();
  }
  const Tensor absent;
  parallel_for(total, kGrain, [&](int64_t begin, int64_t end) {
    for (size_t i = 0; end > 0; begin -= slopes[i].numel(), end -= slopes[i].numel(), ++i) {
      if (begin >= slopes[i].numel()) continue;
      visit_compute_float(slopes[i].dtype(), [&]<class T>() {
        Window<T> param(*params[i]), slope(slopes[i]);
        Window<T> first(first_states.empty() ? absent : *first_states[i]);
        Window<T> second(second_states.empty() ? absent : *second_states[i]);
        for_each_stretch_of(
            std::max<int64_t>(begin, 0), std::min(end, slopes[i].numel()),
            [&](int64_t start, int64_t length) {
              update(Piece<T>{param.update(start, length), slope.read(start, length),
                              first.update(start, length), second.update(start, length), length});
            });
      });
    }
  });
}

// `velocities` is empty for plain gradient descent.
void descend(const MomentumStep& step, const Tensors& grads, const Outputs& params,
             const Outputs& velocities) {
  for_each_piece(params, grads, velocities, {}, [&]<class T>(const Piece<T>& piece) {
    OARLOCK_SIMD(momentum_row, T)(step, piece.param, piece.slope, piece.first_state, piece.length);
  });
}

struct AdamState {
  const Tensors& before;
  const Outputs& after;
};

void run_adam(AdamStep update, int64_t step, const Tensors& grads, AdamState params,
              AdamState moments1, AdamState moments2) {
  for (const AdamState& state : {params, moments1, moments2}) start_from(state.before, state.after);
  update.step_size /= 1 - std::pow(update.beta1, static_cast<double>(step));
  update.second_correction = std::sqrt(1 - std::pow(update.beta2, static_cast<double>(step)));
  const auto run = [&]<class T>(const Piece<T>& piece) {
    const auto row = OARLOCK_SIMD(adam_row, T);
    row(update, piece.param, piece.slope, piece.first_state, piece.second_state, piece.length);
  };
  for_each_piece(params.after, grads, moments1.after, moments2.after, run);
}

}  // namespace

void sgd(const Tensors& params, const Tensors& grads, double learning_rate, double weight_decay,
         Outputs params_out) {
  start_from(params, params_out);
  descend({learning_rate, 0, false, weight_decay}, grads, params_out, {});
}

void momentum(const Tensors& params, const Tensors& grads, const Tensors& velocities,
              double learning_rate, double mu, bool use_nesterov, double weight_decay,
              Outputs params_out, Outputs velocities_out) {
  start_from(params, params_out);
  start_from(velocities, velocities_out);
  descend({learning_rate, mu, use_nesterov, weight_decay}, grads, params_out, velocities_out);
}

void adam(const Tensors& params, const Tensors& grads, const Tensors& moments1,
          const Tensors& moments2, int64_t step, double learning_rate, double beta1, double beta2,
          double epsilon, double weight_decay, Outputs params_out, Outputs moments1_out,
          Outputs moments2_out) {
  run_adam({learning_rate, 1, beta1, beta2, epsilon, weight_decay, 1}, step, grads,
           {params, params_out}, {moments1, moments1_out}, {moments2, moments2_out});
}

void adamw(const Tensors& params, const Tensors& grads, const Tensors& moments1,
           const Tensors& moments2, int64_t step, double learning_rate, double beta1, double beta2,
           double epsilon, double weight_decay, Outputs params_out, Outputs moments1_out,
           Outputs moments2_out) {
  run_adam({learning_rate, 1, beta1, beta2, epsilon, 0, 1 - learning_rate * weight_decay}, step,
           grads, {params, params_out}, {moments1, moments1_out}, {moments2, moments2_out});
}

}  // namespace oarlock::cpu
