// What the LSTM's rule shares with its kernels and its composite.
#pragma once

#include "cc/core/tensor_meta.h"

namespace oarlock {

// For each step of each sequence, the tape has six runs of the state's size: the four gates after
// their activations, and the two states before the step.
inline constexpr int64_t kLstmGates = 4;
inline constexpr int64_t kTapedHidden = 4;
inline constexpr int64_t kTapedMemory = 5;
inline constexpr int64_t kTapedRuns = 6;

void check_lstm_steps(const TensorMeta& gates, const TensorMeta& hidden, const TensorMeta& memory,
                      const TensorMeta& weight, const TensorMeta* running);

}  // namespace oarlock
