#include "cc/composite/recurrent.h"

#include "cc/infer_meta/recurrent.h"

namespace oarlock::composite {

std::tuple<Tensor, Tensor, Tensor> lstm_steps(const Tensor& gates, const Tensor& hidden,
                                              const Tensor& memory, const Tensor& weight,
                                              const std::optional<Tensor>& running, bool reverse) {
  check_rank_is("gates", gates.meta(), 3);
  check_rank_is("weight", weight.meta(), 2);
  const DType dtype = result_type(gates.meta(), weight.meta());
  const auto for_batch = [&](const char* name, const Tensor& state) {
    const Shape shape{gates.size(1), weight.size(1)};
    check_broadcasts_to(name, state.shape(), shape);
    check_dtype_is(name, compute_dtype(state.dtype()), compute_dtype(dtype));
    return widened(state.shape() == shape ? state : expand(state, shape), dtype);
  };
  const Tensor inputs = widened(gates, dtype), recurrent = widened(weight, dtype);
  LstmState state{for_batch("hidden", hidden), for_batch("memory", memory)};
  Tensor out;
  if (gates.device() == Device::cpu() || gates.is_placeholder()) {
    std::tie(out, state.hidden, state.memory) =
        lstm_steps_at_once(inputs, state.hidden, state.memory, recurrent, running, reverse);
  } else {
    check_lstm_steps(inputs.meta(), state.hidden.meta(), state.memory.meta(), recurrent.meta(),
                     running ? &running->meta() : nullptr);
    std::vector<Tensor> outputs;
    for (const LstmStep& step : unrolled_lstm(inputs, recurrent, running, reverse, state))
      outputs.push_back(step.out);
    out = stack(outputs);
  }
  return {with_dtype(out, dtype), with_dtype(state.hidden, dtype), with_dtype(state.memory, dtype)};
}

}  // namespace oarlock::composite
