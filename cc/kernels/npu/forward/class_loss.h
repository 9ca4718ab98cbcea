// The arguments of cross_entropy and nll_loss, laid out for their kernels in float32.
#pragma once

#include <optional>
#include <string>

#include "cc/infer_meta/numeric.h"
#include "cc/kernels/npu/forward/selection.h"

namespace oarlock::npu {

class ClassLoss {
 public:
  struct Options {
    int64_t ignore_index;
    const std::string& reduction;
    int64_t axis;
    double smoothing = 0;
  };

  // Only the shape of `input` is read.
  ClassLoss(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
            const Options& options, Selection::Checks checks);

  // A tensor of the input's shape as [samples, classes], and back.
  Tensor rows_of(const Tensor& scores) const;
  void store_rows(const Tensor& rows, const Tensor& out) const;
  // The rows of `input`, which holds logits or else probabilities, as log-probabilities.
  Tensor log_probabilities(const Tensor& input, bool are_logits) const;

  void compute(const Tensor& log_probabilities, const Tensor& out) const;

  // Whether each sample has one class, which is what aclnn's NLL operators take.
  bool is_plain() const { return !targets_.defined(); }
  const Tensor& labels() const { return labels_; }
  const Tensor& weights() const { return weights_; }
  bool is_reduced() const { return reduction_ != LossReduction::kNone; }
  int64_t nll_reduction() const;
  // Returns the sum of the weights of the samples that count.
  Tensor run_nll(const Tensor& log_probabilities, const Tensor& losses) const;

  // Otherwise: each sample's label as a distribution, smoothed, times the weights of the classes.
  const Tensor& targets() const { return targets_; }
  // Divides by what the reduction divides the sum of the losses by.
  Tensor divided(const Tensor& x) const { return divisor_.defined() ? x / divisor_ : x; }

  // What an ignored sample has in `labels`.
  static constexpr int64_t kIgnored = -100;

 private:
  void read_indices(const Tensor& label, int64_t ignore_index, Selection::Checks checks);

  IntArray classes_last_;
  int64_t samples_;
  int64_t classes_;
  LossReduction reduction_;
  Tensor weights_;
  Tensor labels_;
  Tensor targets_;
  Tensor divisor_;
};

}  // namespace oarlock::npu
