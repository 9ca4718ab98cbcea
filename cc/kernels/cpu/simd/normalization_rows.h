// Softmax and layer normalisation of a contiguous row. Call them through OARLOCK_SIMD. T is float
// or double.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

// In these two, `out` may be `x`.
template <Isa isa, class T>
void softmax_row(const T* x, int64_t length, T* out);
template <Isa isa, class T>
void log_softmax_row(const T* x, int64_t length, T* out);

// Replaces each column of a contiguous matrix with its softmax, or with zeros if it is all -inf.
template <Isa isa, class T>
void softmax_columns(T* x, int64_t rows, int64_t columns);

// `residual`, which is added to x first, `weight` and `bias` may each be null.
template <Isa isa, class T>
void layer_norm_row(const T* x, const T* residual, const T* weight, const T* bias, double epsilon,
                    int64_t length, T* out);

// The same for a row of `channels` runs of `length` elements, with a weight and bias for each run.
template <Isa isa, class T>
void group_norm_row(const T* x, const T* weight, const T* bias, double epsilon, int64_t channels,
                    int64_t length, T* out);

}  // namespace oarlock::cpu
