// SIMD routines over contiguous rows. Call them through OARLOCK_SIMD. T is float or double.
#pragma once

#include <cstdint>

#include "cc/core/dtype.h"
#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

enum class Reduction : uint8_t { kSum, kProd, kMax, kMin };

// Two ways to reduce a matrix whose rows start `stride` elements apart.
struct ReduceLoops {
  using Function = void (*)(const void* x, int64_t rows, int64_t columns, int64_t stride,
                            void* out);
  Function each_row = nullptr;
  Function each_column = nullptr;  // Needs at least one row.
};

// Null loops if there are none for the dtype. kMax and kMin take bool too.
template <Isa isa, Reduction reduction>
ReduceLoops compiled_reduction(DType dtype);

// In these two, `out` may be `x`.
template <Isa isa, class T>
void softmax_row(const T* x, int64_t length, T* out);
template <Isa isa, class T>
void log_softmax_row(const T* x, int64_t length, T* out);

// `residual`, which is added to x first, `weight` and `bias` may each be null.
template <Isa isa, class T>
void layer_norm_row(const T* x, const T* residual, const T* weight, const T* bias, double epsilon,
                    int64_t length, T* out);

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
