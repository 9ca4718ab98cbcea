#include "cc/kernels/cpu/backward/simd/lstm_grad_row.h"

#include "cc/kernels/cpu/simd/vector_math.h"

namespace oarlock::cpu {

template <Isa isa, class T>
[[gnu::flatten]] void lstm_grad_row(const T* gates, const T* memory, const T* out_grad,
                                    int64_t size, bool is_running, LstmSlopes<T> slopes,
                                    T* gates_grad) {
  using V = Vec<T>;
  const V zero = constant<V>(0), one = constant<V>(1);
  for_vectors<T>(size, [&](auto at) {
    const V admit = at.load(gates), keep = at.load(gates + size);
    const V candidate = at.load(gates + 2 * size), show = at.load(gates + 3 * size);
    const V before = at.load(memory);
    const V squashed = vector_tanh(fma(keep, before, admit * candidate));
    const V later = at.load(slopes.memory);
    V of_out = out_grad != nullptr ? at.load(out_grad) : zero;
    if (is_running) {
      of_out += at.load(slopes.hidden);
      at.store(slopes.hidden, zero);
    }
    const V of_memory =
        fma(of_out * show, fnma(squashed, squashed, one), is_running ? later : zero);
    at.store(slopes.memory, fma(of_memory, keep, is_running ? zero : later));
    at.store(gates_grad, of_memory * candidate * admit * (one - admit));
    at.store(gates_grad + size, of_memory * before * keep * (one - keep));
    at.store(gates_grad + 2 * size, of_memory * admit * fnma(candidate, candidate, one));
    at.store(gates_grad + 3 * size, of_out * squashed * show * (one - show));
  });
}

template void lstm_grad_row<kIsa>(const float*, const float*, const float*, int64_t, bool,
                                  LstmSlopes<float>, float*);
template void lstm_grad_row<kIsa>(const double*, const double*, const double*, int64_t, bool,
                                  LstmSlopes<double>, double*);

}  // namespace oarlock::cpu
