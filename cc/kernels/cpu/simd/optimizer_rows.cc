#include "cc/kernels/cpu/simd/optimizer_rows.h"

#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {

template <Isa isa, class T>
[[gnu::flatten]] void momentum_row(const MomentumStep& step, T* param, const T* slope, T* velocity,
                                   int64_t length) {
  using V = Vec<T>;
  const V rate = constant<V>(step.learning_rate);
  const V momentum = constant<V>(step.momentum);
  const V decay = constant<V>(step.weight_decay);
  const bool decays = step.weight_decay != 0;
  const bool nesterov = step.nesterov;
  for_vectors<T>(length, [&](auto at) {
    const V value = at.load(param);
    V direction = decays ? fma(value, decay, at.load(slope)) : at.load(slope);
    if (velocity != nullptr) {
      const V moving = fma(at.load(velocity), momentum, direction);
      at.store(velocity, moving);
      direction = nesterov ? fma(moving, momentum, direction) : moving;
    }
    at.store(param, fnma(direction, rate, value));
  });
}

template <Isa isa, class T>
[[gnu::flatten]] void adam_row(const AdamStep& step, T* param, const T* slope, T* moment1,
                               T* moment2, int64_t length) {
  using V = Vec<T>;
  const V step_size = constant<V>(step.step_size);
  const V correction = constant<V>(1 / step.second_correction);
  const V beta1 = constant<V>(step.beta1);
  const V beta2 = constant<V>(step.beta2);
  const V fresh1 = constant<V>(1 - step.beta1);
  const V fresh2 = constant<V>(1 - step.beta2);
  const V epsilon = constant<V>(step.epsilon);
  const V decay = constant<V>(step.weight_decay);
  const V shrink = constant<V>(step.shrink);
  const bool decays = step.weight_decay != 0;
  for_vectors<T>(length, [&](auto at) {
    const V value = at.load(param);
    const V direction = decays ? fma(value, decay, at.load(slope)) : at.load(slope);
    const V first = fma(at.load(moment1), beta1, direction * fresh1);
    const V second = fma(at.load(moment2), beta2, direction * direction * fresh2);
    at.store(moment1, first);
    at.store(moment2, second);
    at.store(param,
             fnma(first / fma(sqrt(second), correction, epsilon), step_size, value * shrink));
  });
}

#define OARLOCK_INSTANTIATE(T)                                                      \
  template void momentum_row<kIsa>(const MomentumStep&, T*, const T*, T*, int64_t); \
  template void adam_row<kIsa>(const AdamStep&, T*, const T*, T*, T*, int64_t);
OARLOCK_INSTANTIATE(float)
OARLOCK_INSTANTIATE(double)

}  // namespace oarlock::cpu
