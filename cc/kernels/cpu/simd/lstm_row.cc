#include "cc/kernels/cpu/simd/lstm_row.h"

#include "cc/kernels/cpu/simd/vector_math.h"

namespace oarlock::cpu {

// In short loops, so that the processor works on the exponentials of many vectors at once.
template <Isa isa, class T>
[[gnu::flatten]] void lstm_row(T* gates, const T* memory, int64_t size, T* out, T* next_memory) {
  T* const admit = gates;
  T* const keep = gates + size;
  T* const candidate = gates + 2 * size;
  T* const show = gates + 3 * size;
  for (T* gate : {admit, keep, show}) {
    for_vectors<T>(size, [&](auto at) { at.store(gate, vector_sigmoid(at.load(gate))); });
  }
  for_vectors<T>(size, [&](auto at) { at.store(candidate, vector_tanh(at.load(candidate))); });
  for_vectors<T>(size, [&](auto at) {
    const Vec<T> next = fma(at.load(keep), at.load(memory), at.load(admit) * at.load(candidate));
    at.store(out, at.load(show) * vector_tanh(next));
    if (next_memory != nullptr) at.store(next_memory, next);
  });
}

template void lstm_row<kIsa>(float*, const float*, int64_t, float*, float*);
template void lstm_row<kIsa>(double*, const double*, int64_t, double*, double*);

}  // namespace oarlock::cpu
