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
  int64_t counted = 0;
  for (int64_t sample = 0; sample < samples_; ++sample) {
    const int64_t index = indices_[sample];
    if (index == ignore_index_) continue;
    OARLOCK_CHECK(index >= 0 && index < classes_, IndexError, "label ", int64_t{index},
                  " of sample ", int64_t{sample}, " is out of range for ", classes_, " classes");
    ++counted;
  }
  double weighed = 0;
  for (int64_t sample = 0; weights_ != nullptr && sample < samples_; ++sample) {
    if (!is_ignored(sample)) weighed += weights_[indices_[sample]];
  }
  divisor_ = weights_ != nullptr ? weighed : static_cast<double>(counted);
}

}  // namespace oarlock::cpu
