// The losses.

#include "cc/kernels/npu/forward/class_loss.h"

#include "cc/core/host_values.h"
#include "cc/npu/later_checks.h"

namespace oarlock::npu {
namespace {

constexpr int64_t kNllNone = 0;
constexpr int64_t kNllMean = 1;
constexpr int64_t kNllSum = 2;

void check_known_labels(const Tensor& known, int64_t classes, int64_t ignore_index) {
  const Tensor labels = contiguous(known, DType::INT64);
  for (int64_t sample = 0; sample < labels.numel(); ++sample) {
    const int64_t label = labels.data<int64_t>()[sample];
    OARLOCK_CHECK(label == ignore_index || (label >= 0 && label < classes), IndexError, "label ",
                  label, " of sample ", sample, " is out of range for ", classes, " classes");
  }
}

void complain_of_probability() {
  OARLOCK_THROW(ValueError,
                "an earlier binary cross entropy on the NPU was given an input that does not hold "
                "probabilities from 0 to 1");
}

}  // namespace

ClassLoss::ClassLoss(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
                     const Options& options, Selection::Checks checks)
    : classes_(input.size(options.axis)), reduction_(parse_loss_reduction(options.reduction)) {
  OARLOCK_CHECK(input.numel() > 0, Declined, "there are no samples or no classes");
  samples_ = input.numel() / classes_;
  const int64_t class_axis = normalize_axis(options.axis, input.rank());
  for (int64_t axis = 0; axis < static_cast<int64_t>(input.rank()); ++axis) {
    if (axis != class_axis) classes_last_.push_back(axis);
  }
  classes_last_.push_back(class_axis);
  weights_ =
      weight ? converted(*weight, DType::FLOAT32) : empty_like(input, {classes_}, DType::FLOAT32);
  if (!weight) fill_with(weights_, 1);

  const bool is_mean = reduction_ == LossReduction::kMean;
  const double smoothing = options.smoothing;
  const auto smoothed = [&](const Tensor& shares) {
    return (smoothing == 0 ? shares : shares * (1 - smoothing) + smoothing / classes_) * weights_;
  };
  if (is_floating(label.dtype())) {
    targets_ = smoothed(rows_of(label));
    if (is_mean) divisor_ = number(samples_, weights_);
    return;
  }
  read_indices(label, options.ignore_index, checks);
  if (smoothing == 0) return;
  const Tensor column = reshaped(labels_, {samples_, 1});
  const Tensor is_label = tested(&equal, column, steps(0, classes_, 1, input.device()));
  const Tensor shares = to_dtype(is_label, DType::FLOAT32);
  targets_ = replaced(smoothed(shares), tested(&equal, column, kIgnored), 0);
  if (is_mean) divisor_ = summed(shares * weights_, {});
}

void ClassLoss::read_indices(const Tensor& label, int64_t ignore_index, Selection::Checks checks) {
  if (const Tensor known = values_on_host(label); known.defined()) {
    check_known_labels(known, classes_, ignore_index);
    checks = Selection::Checks::kConfine;
  }
  const Tensor given = flat(to_dtype(label, DType::INT64));
  const Tensor is_ignored = tested(&equal, given, ignore_index);
  const Tensor inside = checks == Selection::Checks::kReport
                            ? checked_ids(replaced(given, is_ignored, 0), classes_)
                            : confined_ids(given, classes_);
  labels_ = replaced(inside, is_ignored, kIgnored);
}

Tensor ClassLoss::rows_of(const Tensor& scores) const {
  return reshaped(converted(permuted(scores, classes_last_), DType::FLOAT32), {samples_, classes_});
}

void ClassLoss::store_rows(const Tensor& rows, const Tensor& out) const {
  const Tensor target = permuted(out, classes_last_);
  copy_into(target, reshaped(rows, target.shape()));
}

Tensor ClassLoss::log_probabilities(const Tensor& input, bool are_logits) const {
  const Tensor rows = rows_of(input);
  Tensor result = empty_like(rows);
  are_logits ? log_softmax(rows, 1, &result) : log(rows, &result);
  return result;
}

int64_t ClassLoss::nll_reduction() const {
  if (reduction_ == LossReduction::kNone) return kNllNone;
  return reduction_ == LossReduction::kMean ? kNllMean : kNllSum;
}

Tensor ClassLoss::run_nll(const Tensor& log_probabilities, const Tensor& losses) const {
  Tensor total_weight = empty_like(losses, {});
  run(aclnn::kNLLLoss, log_probabilities, labels_, weights_, nll_reduction(), kIgnored, losses,
      total_weight);
  return total_weight;
}

void ClassLoss::compute(const Tensor& log_probabilities, const Tensor& out) const {
  const bool keeps_each = !is_reduced();
  if (is_plain()) {
    const Tensor losses = keeps_each ? flat(out) : out;
    Work work(DType::FLOAT32, kFloats);
    run_nll(log_probabilities, work.output(&losses));
    return work.finish();
  }
  // A class whose target is zero is left out, since its log-probability may be infinite.
  const Tensor terms = replaced(targets_ * log_probabilities, tested(&equal, targets_, 0), 0);
  const Tensor sums = summed(terms, {keeps_each ? samples_ : 1, 1});
  Tensor losses = reshaped(out, sums.shape());
  neg(divided(sums), &losses);
}

void cross_entropy(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
                   int64_t ignore_index, const std::string& reduction, bool, int axis,
                   bool use_softmax, double label_smoothing, Tensor* out) {
  const ClassLoss loss(input, label, weight, {ignore_index, reduction, axis, label_smoothing},
                       Selection::Checks::kReport);
  loss.compute(loss.log_probabilities(input, use_softmax), *out);
}

void nll_loss(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
              int64_t ignore_index, const std::string& reduction, Tensor* out) {
  const ClassLoss loss(input, label, weight, {ignore_index, reduction, input.rank() > 1 ? 1 : 0},
                       Selection::Checks::kReport);
  loss.compute(loss.rows_of(input), *out);
}

void bce_loss(const Tensor& input, const Tensor& label, Tensor* out) {
  constexpr double kLowestLog = -100;
  const Tensor chance = widened(input);
  const Tensor truth = converted(label, DType::FLOAT32);
  check_later(tested(&not_equal, clamped(chance, 0, 1), chance), &complain_of_probability);
  const Tensor if_true = clamped(mapped(&log, chance), kLowestLog, INFINITY);
  const Tensor if_false = clamped(mapped(&log1p, mapped(&neg, chance)), kLowestLog, INFINITY);
  subtract((truth - 1) * if_false, truth * if_true, out);
}

}  // namespace oarlock::npu
