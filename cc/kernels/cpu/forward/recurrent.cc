#include "cc/infer_meta/recurrent.h"

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/recurrence.h"
#include "cc/kernels/cpu/simd/lstm_row.h"

namespace oarlock::cpu {

void lstm_steps_at_once(const Tensor& gates, const Tensor& hidden, const Tensor& memory,
                        const Tensor& weight, const std::optional<Tensor>& running, bool reverse,
                        Tensor* out, Tensor* last_hidden, Tensor* last_memory, Tensor* tape) {
  if (out->numel() == 0) return;
  const int64_t steps = out->size(0), batch = out->size(1), size = out->size(2);
  const int64_t width = kLstmGates * size, taped = kTapedRuns * size;
  const Tensor inputs = contiguous(gates);
  const Tensor flags = running ? contiguous(*running) : Tensor();
  copy_into(*last_hidden, hidden);
  copy_into(*last_memory, memory);
  visit_dtype<float, double>(gates.dtype(), [&]<class T>() {
    const ReusedMatrix<T> transposed({weight.data<T>(), weight.strides()[1], weight.strides()[0]},
                                     size, width, steps * batch);
    const auto activate = OARLOCK_SIMD(lstm_row, T);
    for_blocks_of_sequences(batch, [&](int64_t first, int64_t count) {
      T* hiddens = last_hidden->data<T>() + first * size;
      T* memories = last_memory->data<T>() + first * size;
      for (int64_t turn = 0; turn < steps; ++turn) {
        const int64_t start = (reverse ? steps - 1 - turn : turn) * batch + first;
        T* rows = tape->data<T>() + start * taped;
        for (int64_t i = 0; i < count; ++i) {
          std::copy_n(inputs.data<T>() + (start + i) * width, width, rows + i * taped);
          std::copy_n(hiddens + i * size, size, rows + i * taped + kTapedHidden * size);
          std::copy_n(memories + i * size, size, rows + i * taped + kTapedMemory * size);
        }
        transposed.add_product(count, {hiddens, size, 1}, rows, taped);
        for (int64_t i = 0; i < count; ++i) {
          const bool is_running = !running || flags.data<bool>()[start + i];
          T* result = out->data<T>() + (start + i) * size;
          T* own_memory = memories + i * size;
          activate(rows + i * taped, own_memory, size, result, is_running ? own_memory : nullptr);
          if (is_running) std::copy_n(result, size, hiddens + i * size);
        }
      }
    });
  });
}

}  // namespace oarlock::cpu
