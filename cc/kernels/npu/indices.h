// What a device does with a bad index is not documented, so indices are checked on the host.
#pragma once

#include <cstdint>

#include "cc/core/tensor.h"

namespace oarlock::npu {

// Returns the indices as int64 on the host, or throws IndexError.
Tensor checked_rows(const Tensor& indices, int64_t rows);

// aclnn takes only int32 and int64 indices. Narrower ones are converted, on their device.
Tensor wide_indices(const Tensor& indices);

// Matches no row. aclnn takes it too, as the largest uint64_t.
inline constexpr int64_t kNoPaddingRow = -1;
// The row that an embedding's `padding_idx`, of one entry or none, names.
int64_t padding_row(const IntArray& padding_idx, int64_t rows);

// The settings of cross_entropy.
struct CrossEntropyOptions {
  bool has_weight;
  int64_t ignore_index;
  bool soft_label;
  int axis;
  bool use_softmax;
  double label_smoothing;
};
// Where each label's logit lies in the flattened `input`, on its device. Undefined unless this is
// the plain case: one valid class index a row along the last axis, none of them ignored.
Tensor label_positions(const Tensor& input, const Tensor& label,
                       const CrossEntropyOptions& options);

}  // namespace oarlock::npu
