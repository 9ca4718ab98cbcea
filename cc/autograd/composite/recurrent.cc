// The gradient of an LSTM. It runs the steps again, since the kernel's tape has no history.
#include "cc/composite/recurrent.h"

#include "cc/autograd/composite/rules.h"

namespace oarlock::composite {

void lstm_steps_at_once_grad(const Tensor& gates, const Tensor& hidden, const Tensor& memory,
                             const Tensor& weight, const std::optional<Tensor>& running,
                             const std::optional<Tensor>& out_grad,
                             const std::optional<Tensor>& last_hidden_grad,
                             const std::optional<Tensor>& last_memory_grad, bool reverse,
                             Tensor* gates_grad, Tensor* hidden_grad, Tensor* memory_grad,
                             Tensor* weight_grad) {
  LstmState state{hidden, memory};
  const std::vector<LstmStep> steps = unrolled_lstm(gates, weight, running, reverse, state);
  const Tensor zero = full(hidden.shape(), 0, hidden.dtype(), hidden.device());
  const std::vector<Tensor> incoming =
      out_grad ? unbind(*out_grad) : std::vector<Tensor>(steps.size(), zero);
  LstmState slope{last_hidden_grad.value_or(zero), last_memory_grad.value_or(zero)};
  std::vector<Tensor> rows(steps.size()), hiddens(steps.size());
  for (size_t turn = steps.size(); turn-- > 0;) {
    const size_t time = reverse ? steps.size() - 1 - turn : turn;
    const LstmStep& step = steps[time];
    const Tensor of_out = incoming[time] + step.if_running(slope.hidden, zero);
    const Tensor of_memory =
        step.if_running(slope.memory, zero) + oarlock::tanh_grad(step.squashed, of_out * step.show);
    rows[time] = concat({oarlock::sigmoid_grad(step.admit, of_memory * step.candidate),
                         oarlock::sigmoid_grad(step.keep, of_memory * step.before.memory),
                         oarlock::tanh_grad(step.candidate, of_memory * step.admit),
                         oarlock::sigmoid_grad(step.show, of_out * step.squashed)},
                        1);
    hiddens[time] = step.before.hidden;
    slope = {matmul(rows[time], weight) + step.if_running(zero, slope.hidden),
             of_memory * step.keep + step.if_running(zero, slope.memory)};
  }
  if (gates_grad) *gates_grad = stack(rows);
  if (hidden_grad) *hidden_grad = slope.hidden;
  if (memory_grad) *memory_grad = slope.memory;
  if (weight_grad) *weight_grad = matmul(concat(rows), concat(hiddens), true);
}

}  // namespace oarlock::composite
