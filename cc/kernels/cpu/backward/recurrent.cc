#include "cc/infer_meta/recurrent.h"

#include "cc/core/copy.h"
#include "cc/kernels/cpu/backward/simd/lstm_grad_row.h"
#include "cc/kernels/cpu/common/recurrence.h"

namespace oarlock::cpu {

void lstm_steps_at_once_grad(const Tensor& weight, const std::optional<Tensor>& running,
                             const Tensor& tape, const std::optional<Tensor>& out_grad,
                             const std::optional<Tensor>& last_hidden_grad,
                             const std::optional<Tensor>& last_memory_grad, bool reverse,
                             Tensor* gates_grad, Tensor* hidden_grad, Tensor* memory_grad,
                             Tensor* weight_grad) {
  const int64_t steps = tape.size(0), batch = tape.size(1), size = weight.size(1);
  const int64_t width = kLstmGates * size, taped = kTapedRuns * size;
  if (batch == 0) return weight_grad ? fill_with(*weight_grad, 0) : void();
  const auto room_for = [&](const Tensor* wanted, const Shape& shape) {
    return wanted ? *wanted : Tensor::empty(shape, tape.dtype());
  };
  const auto starting_from = [&](const std::optional<Tensor>& last, const Tensor* wanted) {
    const Tensor slope = room_for(wanted, {batch, size});
    last ? copy_into(slope, *last) : fill_with(slope, 0);
    return slope;
  };
  const Tensor of_gates = room_for(gates_grad, {steps, batch, width});
  const Tensor of_hidden = starting_from(last_hidden_grad, hidden_grad);
  const Tensor of_memory = starting_from(last_memory_grad, memory_grad);
  const Tensor incoming = out_grad ? contiguous(*out_grad, tape.dtype()) : Tensor();
  const Tensor flags = running ? contiguous(*running) : Tensor();
  const Tensor rows = contiguous(tape);
  visit_dtype<float, double>(tape.dtype(), [&]<class T>() {
    const ReusedMatrix<T> recurrent({weight.data<T>(), weight.strides()[0], weight.strides()[1]},
                                    width, size, steps * batch);
    const auto differentiate = OARLOCK_SIMD(lstm_grad_row, T);
    for_blocks_of_sequences(batch, [&](int64_t first, int64_t count) {
      T* hiddens = of_hidden.data<T>() + first * size;
      T* memories = of_memory.data<T>() + first * size;
      for (int64_t turn = steps; turn-- > 0;) {
        const int64_t start = (reverse ? steps - 1 - turn : turn) * batch + first;
        T* sums = of_gates.data<T>() + start * width;
        for (int64_t i = 0; i < count; ++i) {
          const T* row = rows.data<T>() + (start + i) * taped;
          differentiate(row, row + kTapedMemory * size,
                        out_grad ? incoming.data<T>() + (start + i) * size : nullptr, size,
                        !running || flags.data<bool>()[start + i],
                        {hiddens + i * size, memories + i * size}, sums + i * width);
        }
        if (turn > 0 || hidden_grad) recurrent.add_product(count, {sums, width, 1}, hiddens, size);
      }
    });
    if (weight_grad == nullptr) return;
    gemm<T>(width, size, steps * batch, {of_gates.data<T>(), 1, width},
            {rows.data<T>() + kTapedHidden * size, taped, 1}, weight_grad->data<T>(), size);
  });
}

}  // namespace oarlock::cpu
