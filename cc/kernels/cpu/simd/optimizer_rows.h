// One update of a contiguous stretch of a parameter and its state. Call them through OARLOCK_SIMD.
// T is float or double.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

struct MomentumStep {
  double learning_rate;
  double momentum;
  bool nesterov;
  double weight_decay;
};

// With a null `velocity` this is plain gradient descent.
template <Isa isa, class T>
void momentum_row(const MomentumStep& step, T* param, const T* slope, T* velocity, int64_t length);

struct AdamStep {
  double step_size;          // The learning rate over the first moment's bias correction.
  double second_correction;  // The square root of the second moment's bias correction.
  double beta1;
  double beta2;
  double epsilon;
  double weight_decay;  // Added to the gradient, times the parameter.
  double shrink;        // Multiplies the parameter.
};

template <Isa isa, class T>
void adam_row(const AdamStep& step, T* param, const T* slope, T* moment1, T* moment2,
              int64_t length);

}  // namespace oarlock::cpu
