#include "cc/kernels/cpu/common/class_loss.h"

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/layouts.h"

namespace oarlock::cpu {

ClassLabels::ClassLabels(const TensorMeta& input, const Tensor& label,
                         const std::optional<Tensor>& weight, int64_t ignore_index,
                         const std::string& reduction, int64_t axis, double smoothing)
    : samples_(reduced_count(input.shape, ~(AxisSet{1} << normalize_axis(axis, input.rank())))),
      classes_(input.size(axis)),
      ignore_index_(ignore_index),
      reduction_(parse_loss_reduction(reduction)),
      smoothing_(smoothing) {
  if (weight) {
    weight_ = contiguous(*weight, DType::FLOAT64);
    weights_ = weight_.data<double>();
  }
  if (is_floating(label.dtype())) {
    distributions_ = contiguous(with_axis_last(label, axis));
    divisor_ = static_cast<double>(samples_);
  } else {
    labels_ = contiguous(label, DType::INT64);
    indices_ = labels_.data<int64_t>();
    check_indices();
  }
  if (reduction_ != LossReduction::kMean) divisor_ = 1;
}

void ClassLabels::check_indices() {
  divisor_ = 0;
  for (int64_t sample = 0; sample < samples_; ++sample) {
    if (is_ignored(sample)) continue;
    const int64_t index = indices_[sample];
    OARLOCK_CHECK(index >= 0 && index < classes_, IndexError, "label ", index, " of sample ",
                  sample, " is out of range for ", classes_, " classes");
    divisor_ += weight(index);
  }
}

}  // namespace oarlock::cpu
