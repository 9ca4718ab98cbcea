#include "cc/autograd/variable.h"

#include <mutex>
#include <utility>

#include "cc/autograd/history.h"
#include "cc/autograd/hooks.h"
#include "cc/core/copy.h"

namespace oarlock::autograd {

thread_local constinit bool detail::recording = true;

namespace {

Accumulator* find_accumulator(const Tensor& tensor) {
  const History* history = find_history(tensor);
  return history ? history->accumulator() : nullptr;
}

Accumulator& accumulator_of(const Tensor& tensor, History& history) {
  if (!history.grad_holder) history.grad_holder = Shared<Node>(new Accumulator(tensor));
  return *history.accumulator();
}

void stop_gradient(History& history) {
  if (history.edge.node.get() == history.grad_holder.get()) history.accumulator()->open = false;
  set_edge(history, {});
  history.retains_grad = false;
  history.view_kind = ViewKind::CONSTANT;
}

void make_leaf(const Tensor& tensor) {
  OARLOCK_CHECK(is_floating(tensor.dtype()), TypeError,
                "only floating-point tensors can have gradients, but stop_gradient was set to "
                "false for one of dtype ",
                tensor.dtype());
  History& history = history_of(tensor);
  accumulator_of(tensor, history).open = true;
  history.base = Tensor();  // A leaf is a variable of its own, wherever its memory is.
  history.has_had_base = false;
  history.retains_grad = false;
  history.edge = {history.grad_holder};
}

}  // namespace

bool requires_grad(const Tensor& tensor) {
  const History* history = find_history(tensor);
  return history && history->edge;
}

void set_requires_grad(const Tensor& tensor, bool required) {
  if (required == requires_grad(tensor)) return;
  if (required) return make_leaf(tensor);
  stop_gradient(history_of(tensor));
}

bool is_leaf(const Tensor& tensor) {
  const History* history = find_history(tensor);
  return !history || !history->edge || history->edge.node->is_accumulator;
}

std::string_view producer_name(const Tensor& tensor) {
  return is_leaf(tensor) ? "" : find_history(tensor)->edge.node->name;
}

Tensor grad(const Tensor& tensor) {
  Accumulator* accumulator = find_accumulator(tensor);
  if (!accumulator) return {};
  {
    const std::lock_guard guard(accumulator->lock);
    if (accumulator->gradient.defined() || !accumulator->reads_as_zero) {
      return accumulator->gradient;
    }
  }
  TensorMeta meta = tensor.meta();
  if (accumulator->is_wide) meta.dtype = compute_dtype(meta.dtype);
  const Tensor cleared = zeros(meta, tensor.device());
  Tensor offered = cleared;
  return accumulator->offer(offered) ? cleared : grad(tensor);
}

void set_grad(const Tensor& tensor, const Tensor& gradient) {
  if (!gradient.defined()) return clear_grad(tensor);
  const bool is_wide = find_accumulator(tensor) && find_accumulator(tensor)->is_wide;
  const DType dtype = is_wide ? compute_dtype(tensor.dtype()) : tensor.dtype();
  OARLOCK_CHECK(gradient.dtype() == tensor.dtype() || gradient.dtype() == dtype, TypeError,
                "the gradient of ", tensor, " cannot be ", gradient);
  OARLOCK_CHECK(gradient.shape() == tensor.shape() && gradient.device() == tensor.device(),
                ValueError, "the gradient of ", tensor, " cannot be ", gradient);
  Accumulator& accumulator = accumulator_of(tensor, history_of(tensor));
  Tensor offered = detach(is_wide ? to_dtype(gradient, dtype) : gradient);
  do {
    accumulator.take();
  } while (!accumulator.offer(offered));
}

void widen_grad(const Tensor& tensor) {
  OARLOCK_CHECK(!tensor.is_sparse(), TypeError, "the gradient of ", tensor, " cannot be widened");
  accumulator_of(tensor, history_of(tensor)).is_wide = true;
  set_grad(tensor, grad(tensor));
}

void clear_grad(const Tensor& tensor, bool set_to_zero) {
  Accumulator* accumulator = find_accumulator(tensor);
  if (!accumulator) return;
  Tensor dropped;  // Freed after the lock.
  const std::lock_guard guard(accumulator->lock);
  dropped = std::move(accumulator->gradient);
  const bool existed = dropped.defined() || accumulator->reads_as_zero;
  accumulator->reads_as_zero = set_to_zero && existed && !tensor.is_sparse();
}

void retain_grad(const Tensor& tensor) {
  OARLOCK_CHECK(requires_grad(tensor), Error,
                "cannot retain the gradient of a tensor whose stop_gradient is true");
  History& history = history_of(tensor);
  if (is_leaf(tensor) || history.retains_grad) return;
  accumulator_of(tensor, history).open = true;
  hooks_of(*history.edge.node.get())->retain(history.edge.output, history.grad_holder);
  history.retains_grad = true;
}

}  // namespace oarlock::autograd
