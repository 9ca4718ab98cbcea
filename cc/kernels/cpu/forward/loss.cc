#include <cmath>
#include <numeric>
#include <optional>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/class_loss.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/widening.h"
#include "cc/kernels/cpu/simd/normalization_rows.h"
#include "cc/kernels/cpu/simd/reduction_loops.h"

namespace oarlock::cpu {
namespace {

// What a loss's input holds.
enum class ScoreKind : uint8_t { kLogits, kProbabilities };

// `row` holds logarithms, unless the scores are probabilities.
template <class T>
double sample_loss(const ClassLabels& labels, int64_t sample, const T* row, ScoreKind kind,
                   Window<T>& distributions) {
  const bool takes_logarithms = kind == ScoreKind::kProbabilities;
  if (const auto chosen = labels.evenly_smoothed(sample); chosen && !takes_logarithms) {
    const int64_t classes = labels.classes();
    const auto add_up = OARLOCK_SIMD(compiled_reduction, Reduction::kSum)(dtype_of<T>).each_row;
    T total;
    add_up(row, 1, classes, classes, &total);
    const double loss =
        -(1 - labels.smoothing()) * row[*chosen] - labels.smoothing() / classes * total;
    // A sum of huge scores may overflow, where their shares do not.
    if (std::isfinite(loss)) return loss;
  }
  double loss = 0;
  labels.for_each_target(sample, distributions, [&](int64_t c, double target) {
    loss -= target * (takes_logarithms ? std::log(row[c]) : row[c]);
  });
  return loss;
}

template <class T>
void score_samples(const ClassLabels& labels, const Tensor& scores, ScoreKind kind, int64_t begin,
                   int64_t end, const Tensor& out) {
  const int64_t classes = labels.classes();
  const Tensor scratch = Tensor::empty({kind == ScoreKind::kLogits ? classes : 0}, dtype_of<T>);
  const auto log_softmax = OARLOCK_SIMD(log_softmax_row, T);
  Window<T> rows(scores), distributions(labels.distributions()), losses(out);
  for (int64_t sample = begin; sample < end; ++sample) {
    double loss = 0;
    if (!labels.is_ignored(sample)) {
      const T* row = rows.read(sample * classes, classes);
      if (kind == ScoreKind::kLogits) {
        log_softmax(row, classes, scratch.data<T>());
        row = scratch.data<T>();
      }
      loss = sample_loss(labels, sample, row, kind, distributions);
    }
    *losses.write(sample, 1) = static_cast<T>(loss);
  }
}

void class_loss(const ClassLabels& labels, const Tensor& input, int64_t axis, ScoreKind kind,
                const Tensor& out) {
  const Tensor scores = contiguous(with_axis_last(input, axis));
  const Tensor each =
      labels.is_reduced() ? Tensor::empty({labels.samples()}, compute_dtype(out.dtype())) : out;
  visit_compute_float(out.dtype(), [&]<class T>() {
    parallel_for(labels.samples(), labels.grain(), [&](int64_t begin, int64_t end) {
      score_samples<T>(labels, scores, kind, begin, end, each);
    });
    if (!labels.is_reduced()) return;
    const double total = std::accumulate(each.data<T>(), each.data<T>() + labels.samples(), 0.0);
    *Window<T>(out).write(0, 1) = static_cast<T>(total / labels.divisor());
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
  // Only one element of each sample is read, so the classes need not come last.
  const Tensor scores = contiguous(input);
  const Tensor indices = contiguous(label, DType::INT64);
  const Lanes lanes(input.shape(), axis);
  visit_floating(out->dtype(), [&]<class T>() {
    using Wide = ComputeType<T>;
    const int64_t* index = indices.data<int64_t>();
    const T* score = scores.data<T>();
    T* losses = out->data<T>();
    const int64_t samples = labels.samples(), inner = lanes.inner, block = lanes.size * inner;
    const bool is_reduced = labels.is_reduced();
    double total = 0;
    for (int64_t sample = 0, i = 0; sample < samples; ++sample) {
      double loss = 0;
      // The log-probability of a class with no weight may be infinite.
      if (const int64_t c = index[sample]; c != ignore_index && labels.weight(c) != 0) {
        loss -= labels.weight(c) * convert_element<Wide>(score[c * inner + i]);
      }
      total += static_cast<Wide>(loss);
      if (!is_reduced) losses[sample] = convert_element<T>(static_cast<Wide>(loss));
      if (++i == inner) i = 0, score += block;
    }
    if (is_reduced) *losses = convert_element<T>(static_cast<Wide>(total / labels.divisor()));
  });
}

void bce_loss(const Tensor& input, const Tensor& label, Tensor* out) {
  const Tensor probabilities = contiguous(input);
  visit_compute_float(input.dtype(), [&]<class T>() {
    Window<T> window(probabilities);
    for_each_stretch_of(0, input.numel(), [&](int64_t start, int64_t length) {
      const T* values = window.read(start, length);
      for (int64_t i = 0; i < length; ++i) {
        OARLOCK_CHECK(values[i] >= 0 && values[i] <= 1, ValueError,
                      "input must hold probabilities from 0 to 1, got ", values[i]);
      }
    });
  });
  map<Loop::bce_loss>({probabilities, label}, *out, Grain::kCostly);
}

}  // namespace oarlock::cpu
