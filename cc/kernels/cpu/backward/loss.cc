#include <algorithm>
#include <cmath>

#include "cc/core/copy.h"
#include "cc/kernels/cpu/common/class_loss.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/simd/normalization_rows.h"
#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::cpu {
namespace {

// Calls write(sample, slope, row) for each sample that is not ignored, where `slope` is the
// gradient of its loss and `row` is its part of `grad`. The rows of the others are zero.
template <class Write>
void for_each_sample(const ClassLabels& labels, const Tensor& out_grad, int64_t axis,
                     const Tensor& grad, const Write& write) {
  if (grad.numel() == 0) return;
  const Tensor slopes = contiguous(out_grad);
  const RowsOutput rows(grad, axis);
  visit_dtype<float, double>(grad.dtype(), [&]<class T>() {
    parallel_for(labels.samples(), labels.grain(), [&](int64_t begin, int64_t end) {
      for (int64_t sample = begin; sample < end; ++sample) {
        T* row = rows.data<T>() + sample * labels.classes();
        if (labels.is_ignored(sample)) {
          std::fill_n(row, labels.classes(), T{0});
        } else {
          write(sample, slopes.data<T>()[labels.is_reduced() ? 0 : sample] / labels.divisor(), row);
        }
      }
    });
  });
  rows.finish();
}

template <class T>
void write_logits_grad(const ClassLabels& labels, int64_t sample, double slope, const T* logits,
                       T* row) {
  double mass = 0;
  labels.for_each_target<T>(sample, [&](int64_t, double target) { mass += target; });
  OARLOCK_SIMD(softmax_row, T)(logits, labels.classes(), row);
  const T factor = static_cast<T>(mass * slope);
  const void* inputs[] = {row, &factor};
  span_loop<Loop::multiply>(dtype_of<T>)(inputs, 0b10, row, labels.classes());
  labels.for_each_target<T>(
      sample, [&](int64_t c, double target) { row[c] -= static_cast<T>(target * slope); });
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
    for_each_sample(labels, out_grad, axis, *input_grad,
                    [&]<class T>(int64_t sample, double slope, T* row) {
                      const T* given = scores.data<T>() + sample * classes;
                      if (use_softmax) return write_logits_grad(labels, sample, slope, given, row);
                      std::fill_n(row, classes, T{0});
                      labels.for_each_target<T>(sample, [&](int64_t c, double target) {
                        if (target != 0) row[c] = static_cast<T>(-slope * target / given[c]);
                      });
                    });
  }
  if (label_grad == nullptr || !label_grad->defined()) return;
  for_each_sample(
      labels, out_grad, axis, *label_grad, [&]<class T>(int64_t sample, double slope, T* row) {
        const T* given = scores.data<T>() + sample * classes;
        if (use_softmax) OARLOCK_SIMD(log_softmax_row, T)(given, classes, row);
        for (int64_t c = 0; c < classes; ++c) {
          const double log_probability = use_softmax ? row[c] : std::log(given[c]);
          row[c] =
              static_cast<T>(slope * (label_smoothing - 1) * labels.weight(c) * log_probability);
        }
      });
}

void nll_loss_grad(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
                   const Tensor& out_grad, int64_t ignore_index, const std::string& reduction,
                   Tensor* input_grad) {
  if (input_grad == nullptr) return;
  const int64_t axis = input.rank() > 1 ? 1 : 0;
  const ClassLabels labels(input.meta(), label, weight, ignore_index, reduction, axis);
  for_each_sample(
      labels, out_grad, axis, *input_grad, [&]<class T>(int64_t sample, double slope, T* row) {
        std::fill_n(row, labels.classes(), T{0});
        labels.for_each_target<T>(
            sample, [&](int64_t c, double target) { row[c] = static_cast<T>(-slope * target); });
      });
}

}  // namespace oarlock::cpu
