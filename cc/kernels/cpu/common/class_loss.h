// The arguments of cross_entropy and nll_loss, checked and laid out for their kernels.
//
// Each sample's loss is -sum(target[c] * log_probability[c]), where the target is its label as a
// distribution, smoothed, times the weights of the classes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cc/core/tensor.h"
#include "cc/infer_meta/numeric.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {

class ClassLabels {
 public:
  // Throws IndexError for a label that is neither a class nor `ignore_index`.
  ClassLabels(const TensorMeta& input, const Tensor& label, const std::optional<Tensor>& weight,
              int64_t ignore_index, const std::string& reduction, int64_t axis,
              double smoothing = 0);

  int64_t samples() const { return samples_; }
  int64_t classes() const { return classes_; }
  // The most samples that are not worth sharing between threads.
  int64_t grain() const { return 8192 / (classes_ + 16); }
  bool is_reduced() const { return reduction_ != LossReduction::kNone; }
  // What the sum of the losses is divided by.
  double divisor() const { return divisor_; }
  double weight(int64_t c) const { return weights_ != nullptr ? weights_[c] : 1; }
  bool is_ignored(int64_t sample) const {
    return indices_ != nullptr && indices_[sample] == ignore_index_;
  }

  // Soft labels, as contiguous rows; undefined for indices.
  const Tensor& distributions() const { return distributions_; }

  // Calls visit(c, target[c]) for a sample that is not ignored, through a window on those. A class
  // whose target is zero is left out, since its log-probability may be infinite.
  template <class T, class Visit>
  void for_each_target(int64_t sample, Window<T>& distributions, const Visit& visit) const {
    if (indices_ != nullptr && smoothing_ == 0) {
      if (const int64_t c = indices_[sample]; weight(c) != 0) visit(c, weight(c));
      return;
    }
    const T* soft = distributions.read(sample * classes_, classes_);
    const double floor = smoothing_ / static_cast<double>(classes_);
    for (int64_t c = 0; c < classes_; ++c) {
      const double share = indices_ == nullptr ? soft[c] : c == indices_[sample];
      const double target = (share * (1 - smoothing_) + floor) * weight(c);
      if (target != 0) visit(c, target);
    }
  }

  double smoothing() const { return smoothing_; }
  // The sample's class, if every other has one target: the smoothing's share.
  std::optional<int64_t> evenly_smoothed(int64_t sample) const {
    const bool is_even = indices_ && !weights_ && smoothing_ > 0 && smoothing_ < 1;
    return is_even ? std::optional(indices_[sample]) : std::nullopt;
  }

 private:
  void check_indices();

  int64_t samples_;
  int64_t classes_;
  int64_t ignore_index_;
  LossReduction reduction_;
  double smoothing_;
  double divisor_ = 1;
  Tensor labels_;
  Tensor distributions_;
  Tensor weight_;
  const int64_t* indices_ = nullptr;
  const double* weights_ = nullptr;
};

}  // namespace oarlock::cpu
