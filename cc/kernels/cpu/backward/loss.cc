#include <algorithm>
#include <cmath>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/class_loss.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/widening.h"
#include "cc/kernels/cpu/simd/normalization_rows.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {
namespace {

// For fewer, calling a SIMD loop costs more than it saves.
constexpr int64_t kFewClasses = 24;

// A sample that is not ignored.
template <class T>
struct Sample {
  template <class Visit>
  void for_each_target(const Visit& visit) const {
    labels.for_each_target(index, distributions, visit);
  }

  const ClassLabels& labels;
  Window<T>& distributions;
  int64_t index;
  double slope;     // The gradient of its loss.
  const T* scores;  // Null if none were given.
  T* grad;
};

// Calls write(sample) to fill its row of `grad`. The rows of those that are ignored are zero.
template <class Write>
void for_each_sample(const ClassLabels& labels, const Tensor& scores, const Tensor& out_grad,
                     int64_t axis, const Tensor& grad, const Write& write) {
  if (grad.numel() == 0) return;
  const int64_t classes = labels.classes();
  const Tensor incoming = contiguous(out_grad);
  const RowsOutput output(grad, axis);
  visit_compute_float(grad.dtype(), [&]<class T>() {
    parallel_for(labels.samples(), labels.grain(), [&](int64_t begin, int64_t end) {
      Window<T> given(scores), distributions(labels.distributions()), slopes(incoming);
      Window<T> rows(output.rows());
      for (int64_t index = begin; index < end; ++index) {
        T* row = rows.write(index * classes, classes);
        if (labels.is_ignored(index)) {
          std::fill_n(row, classes, T{0});
        } else {
          const double slope = *slopes.read(labels.is_reduced() ? 0 : index, 1) / labels.divisor();
          write(Sample<T>{labels, distributions, index, slope, given.read(index * classes, classes),
                          row});
        }
      }
    });
  });
  output.finish();
}

template <class T>
void write_logits_grad(const Sample<T>& sample, int64_t classes) {
  double mass = 0;
  sample.for_each_target([&](int64_t, double target) { mass += target; });
  OARLOCK_SIMD(softmax_row, T)(sample.scores, classes, sample.grad);
  const T factor = static_cast<T>(mass * sample.slope);
  if (classes < kFewClasses) {
    for (int64_t c = 0; c < classes; ++c) sample.grad[c] *= factor;
  } else {
    const void* inputs[] = {sample.grad, &factor};
    span_loop<Loop::multiply>(dtype_of<T>)(inputs, 0b10, sample.grad, classes);
  }
  sample.for_each_target(
      [&](int64_t c, double target) { sample.grad[c] -= static_cast<T>(target * sample.slope); });
}

}  // namespace

void cross_entropy_grad(const Tensor& input, const Tensor& label,
                        const std::optional<Tensor>& weight, const Tensor& out_grad,
                        int64_t ignore_index, const std::string& reduction, bool, int axis,
                        bool use_softmax, double label_smoothing, Tensor* input_grad,
                        Tensor* label_grad) {
  const ClassLabels labels(input.meta(), label, weight, ignore_index, reduction, axis,
                           label_smoothing);
  const int64_t classes = labels.classes();
  const Tensor scores = contiguous(with_axis_last(input, axis));
  if (input_grad != nullptr) {
    const auto write = [&]<class T>(const Sample<T>& sample) {
      if (use_softmax) return write_logits_grad(sample, classes);
      std::fill_n(sample.grad, classes, T{0});
      sample.for_each_target([&](int64_t c, double target) {
        sample.grad[c] = static_cast<T>(-sample.slope * target / sample.scores[c]);
      });
    };
    for_each_sample(labels, scores, out_grad, axis, *input_grad, write);
  }
  if (label_grad == nullptr || !label_grad->defined()) return;
  const auto write = [&]<class T>(const Sample<T>& sample) {
    if (use_softmax) OARLOCK_SIMD(log_softmax_row, T)(sample.scores, classes, sample.grad);
    for (int64_t c = 0; c < classes; ++c) {
      const double log_probability = use_softmax ? sample.grad[c] : std::log(sample.scores[c]);
      const double factor = sample.slope * (label_smoothing - 1) * labels.weight(c);
      sample.grad[c] = factor == 0 ? 0 : static_cast<T>(factor * log_probability);
    }
  };
  for_each_sample(labels, scores, out_grad, axis, *label_grad, write);
}

void nll_loss_grad(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
                   const Tensor& out_grad, int64_t ignore_index, const std::string& reduction,
                   Tensor* input_grad) {
  if (input_grad == nullptr) return;
  const int64_t axis = input.rank() > 1 ? 1 : 0;
  const ClassLabels labels(input.meta(), label, weight, ignore_index, reduction, axis);
  const auto write = [&]<class T>(const Sample<T>& sample) {
    std::fill_n(sample.grad, labels.classes(), T{0});
    sample.for_each_target(
        [&](int64_t c, double target) { sample.grad[c] = static_cast<T>(-sample.slope * target); });
  };
  for_each_sample(labels, Tensor(), out_grad, axis, *input_grad, write);
}

}  // namespace oarlock::cpu
