// Gradients of the losses over classes.

#include "cc/kernels/npu/forward/class_loss.h"

#include "cc/ops/backward_npu_kernels.h"

namespace oarlock::npu {
namespace {

// For each sample, or for all at once.
Tensor slopes_of(const ClassLoss& loss, const Tensor& out_grad) {
  return loss.divided(reshaped(widened(out_grad), {out_grad.numel(), 1}));
}

Tensor log_probabilities_grad(const ClassLoss& loss, const Tensor& log_probabilities,
                              const Tensor& out_grad) {
  if (!loss.is_plain()) return loss.targets() * mapped(&neg, slopes_of(loss, out_grad));
  const int64_t reduction = loss.nll_reduction();
  const Tensor grad = loss.is_reduced() ? widened(out_grad) : flat(widened(out_grad));
  // The forward op does not keep the total weight, so it is computed again.
  const Tensor total_weight = loss.run_nll(log_probabilities, empty_like(grad));
  Tensor result = empty_like(log_probabilities);
  run(aclnn::kNLLLossBackward, grad, log_probabilities, loss.labels(), loss.weights(), reduction,
      ClassLoss::kIgnored, total_weight, result);
  return result;
}

}  // namespace

void cross_entropy_grad(const Tensor& input, const Tensor& label,
                        const std::optional<Tensor>& weight, const Tensor& out_grad,
                        int64_t ignore_index, const std::string& reduction, bool, int axis,
                        bool use_softmax, double label_smoothing, Tensor* input_grad,
                        Tensor* label_grad) {
  const ClassLoss loss(input, label, weight, {ignore_index, reduction, axis, label_smoothing},
                       Selection::Checks::kConfine);
  const Tensor log_probabilities = loss.log_probabilities(input, use_softmax);
  if (is_wanted(input_grad)) {
    const Tensor grad = log_probabilities_grad(loss, log_probabilities, out_grad);
    Tensor rows = empty_like(grad);
    if (use_softmax) {
      log_softmax_grad(log_probabilities, grad, 1, &rows);
    } else {
      where(tested(&equal, grad, 0), grad, grad / loss.rows_of(input), &rows);
    }
    loss.store_rows(rows, *input_grad);
  }
  if (!is_wanted(label_grad)) return;
  const Tensor factors = slopes_of(loss, out_grad) * (label_smoothing - 1) * loss.weights();
  loss.store_rows(replaced(log_probabilities * factors, tested(&equal, factors, 0), 0),
                  *label_grad);
}

void nll_loss_grad(const Tensor& input, const Tensor& label, const std::optional<Tensor>& weight,
                   const Tensor& out_grad, int64_t ignore_index, const std::string& reduction,
                   Tensor* input_grad) {
  const ClassLoss loss(input, label, weight, {ignore_index, reduction, input.rank() > 1 ? 1 : 0},
                       Selection::Checks::kConfine);
  loss.store_rows(log_probabilities_grad(loss, loss.rows_of(or_zeros(input)), out_grad),
                  *input_grad);
}

}  // namespace oarlock::npu
