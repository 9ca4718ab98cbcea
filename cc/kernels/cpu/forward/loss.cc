#include <cmath>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/class_loss.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/simd/normalization_rows.h"

namespace oarlock::cpu {
namespace {

// What a loss's input holds.
enum class ScoreKind : uint8_t { kLogits, kProbabilities, kLogProbabilities };

template <class T>
void score_samples(const ClassLabels& labels, const T* scores, ScoreKind kind, int64_t begin,
                   int64_t end, T* losses) {
  const int64_t classes = labels.classes();
  const Tensor scratch = Tensor::empty({kind == ScoreKind::kLogits ? classes : 0}, dtype_of<T>);
  const auto log_softmax = OARLOCK_SIMD(log_softmax_row, T);
  for (int64_t sample = begin; sample < end; ++sample) {
    losses[sample] = 0;
    if (labels.is_ignored(sample)) continue;
    const T* row = scores + sample * classes;
    if (kind == ScoreKind::kLogits) {
      log_softmax(row, classes, scratch.data<T>());
      row = scratch.data<T>();
    }
    double loss = 0;
    labels.for_each_target<T>(sample, [&](int64_t c, double target) {
      if (kind != ScoreKind::kProbabilities) {
        loss -= target * row[c];
      } else if (target != 0) {
        loss -= target * std::log(row[c]);
      }
    });
    losses[sample] = static_cast<T>(loss);
  }
}

void class_loss(const ClassLabels& labels, const Tensor& input, int64_t axis, ScoreKind kind,
                const Tensor& out) {
  const Tensor scores = contiguous(with_axis_last(input, axis));
  const Tensor each = labels.is_reduced() ? Tensor::empty({labels.samples()}, out.dtype()) : out;
  visit_dtype<float, double>(out.dtype(), [&]<class T>() {
    T* losses = each.data<T>();
    parallel_for(labels.samples(), labels.grain(), [&](int64_t begin, int64_t end) {
      score_samples(labels, scores.data<T>(), kind, begin, end, losses);
    });
    if (!labels.is_reduced()) return;
    double total = 0;
    for (int64_t sample = 0; sample < labels.samples(); ++sample) total += losses[sample];
    *out.data<T>() = static_cast<T>(total / labels.divisor());
  });
}

}  // namespace

void cross_entropy(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
                   int64_t ignore_index, const std::string& reduction, bool, int axis,
                   bool use_softmax, double label_smoothing, Tensor* out) {
  const ClassLabels labels(input.meta(), label, weight, ignore_index, reduction, axis,
                           label_smoothing);
  class_loss(labels, input, axis, use_softmax ? ScoreKind::kLogits : ScoreKind::kProbabilities,
             *out);
}

void nll_loss(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
              int64_t ignore_index, const std::string& reduction, Tensor* out) {
  const int64_t axis = input.rank() > 1 ? 1 : 0;
  const ClassLabels labels(input.meta(), label, weight, ignore_index, reduction, axis);
  class_loss(labels, input, axis, ScoreKind::kLogProbabilities, *out);
}

void bce_loss(const Tensor& input, const Tensor& label, Tensor* out) {
  const Tensor probabilities = contiguous(input);
  visit_dtype<float, double>(input.dtype(), [&]<class T>() {
    const T* values = probabilities.data<T>();
    for (int64_t i = 0; i < input.numel(); ++i) {
      OARLOCK_CHECK(values[i] >= 0 && values[i] <= 1, ValueError,
                    "input must hold probabilities from 0 to 1, got ", values[i]);
    }
  });
  map<Loop::bce_loss>({probabilities, label}, *out, Grain::kCostly);
}

}  // namespace oarlock::cpu
