// An LSTM written with ops, for devices that have no kernel and for the higher gradients.
#pragma once

#include "cc/composite/common.h"

namespace oarlock::composite {

struct LstmState {
  Tensor hidden;
  Tensor memory;
};

struct LstmStep {
  LstmState before;
  Tensor admit, keep, candidate, show;
  Tensor squashed;  // The tanh of the new memory.
  Tensor out;
  Tensor is_running;  // A column, or undefined if every sequence is.

  Tensor if_running(const Tensor& value, const Tensor& otherwise) const {
    return is_running.defined() ? where(is_running, value, otherwise) : value;
  }
};

// The steps by time, whichever way they ran. `state` goes from the first to the last.
inline std::vector<LstmStep> unrolled_lstm(const Tensor& gates, const Tensor& weight,
                                           const std::optional<Tensor>& running, bool reverse,
                                           LstmState& state) {
  const std::vector<Tensor> inputs = unbind(gates);
  std::vector<LstmStep> steps(inputs.size());
  for (size_t turn = 0; turn < steps.size(); ++turn) {
    const size_t time = reverse ? steps.size() - 1 - turn : turn;
    const std::vector<Tensor> sums =
        chunk(inputs[time] + matmul(state.hidden, weight, false, true), 4, 1);
    LstmStep& step = steps[time];
    step = {state, sigmoid(sums[0]), sigmoid(sums[1]), tanh(sums[2]), sigmoid(sums[3])};
    if (running)
      step.is_running = unsqueeze(subscript(*running, "#", {static_cast<int64_t>(time)}), {1});
    const Tensor memory = step.keep * state.memory + step.admit * step.candidate;
    step.squashed = tanh(memory);
    step.out = step.show * step.squashed;
    state = {step.if_running(step.out, state.hidden), step.if_running(memory, state.memory)};
  }
  return steps;
}

}  // namespace oarlock::composite
