#include "cc/autograd/gradient_math.h"

#include <utility>

#include "cc/autograd/history.h"
#include "cc/autograd/variable.h"
#include "cc/core/backend.h"
#include "cc/core/copy.h"
#include "cc/ops/dygraph_functions.h"

namespace oarlock::autograd {
namespace {

bool is_recorded(const Tensor& gradient) { return grad_enabled() && requires_grad(gradient); }

bool is_exclusive(const Tensor& gradient) {
  return gradient.use_count() == 1 && gradient.storage().use_count() == 1 &&
         gradient.is_contiguous() && !gradient.autograd_state();
}

// A view that a gradient op made keeps its base, and so the memory, shared.
void drop_history(Tensor& gradient) {
  if (gradient.autograd_state() && !is_recorded(gradient)) gradient = detach(gradient);
}

Tensor sum_of(const Tensor& a, const Tensor& b) {
  return a.is_sparse() ? sparse::add_ad_func(a, b) : add_ad_func(a, b);
}

}  // namespace

Tensor exclusive(const Tensor& gradient) {
  if (gradient.is_sparse() || is_exclusive(gradient)) return gradient;
  return is_recorded(gradient) ? assign_ad_func(gradient) : copy_of(gradient);
}

Tensor conform(Tensor gradient, const Node::Output& tensor) {
  OARLOCK_CHECK(gradient.shape() == tensor.meta.shape && gradient.device() == tensor.device,
                ValueError, "got the gradient ", gradient, " for a tensor that is ", tensor.meta,
                " on ", tensor.device);
  drop_history(gradient);
  if (gradient.dtype() == tensor.meta.dtype) return gradient;
  return cast_ad_func(gradient, tensor.meta.dtype);
}

void add_gradient(Tensor& total, Tensor gradient) {
  if (!total.defined()) {
    total = std::move(gradient);
  } else if (is_exclusive(total) && !is_recorded(gradient)) {
    add_(total, gradient);
  } else if (is_exclusive(gradient) && !is_recorded(total)) {
    total = add_(gradient, total);
  } else {
    total = sum_of(total, gradient);
  }
}

// The sum is made with the old gradient taken out, because no lock may be held around a kernel.
void accumulate(Accumulator& accumulator, Tensor gradient) {
  if (!accumulator.open) return;
  Tensor total = accumulator.take();
  if (!total.defined()) {
    gradient = exclusive(gradient);
    if (accumulator.offer(gradient)) return;
    return accumulate(accumulator, std::move(gradient));
  }
  try {
    if (total.is_sparse() || repeats_elements(total)) {
      total = sum_of(total, gradient);
    } else {
      add_(total, gradient);
    }
  } catch (...) {
    accumulator.offer(total);
    throw;
  }
  if (!accumulator.offer(total)) accumulate(accumulator, std::move(total));
}

void hand_over(const Tensor& gradient, Stream producer, Stream consumer) {
  if (producer == consumer) return;
  DeviceBackend& backend = backend_for(consumer.device.type());
  backend.wait_stream(consumer, producer);
  const auto keep = [&](const Tensor& part) {
    if (part.defined() && part.storage()) backend.record_stream(part.storage(), consumer);
  };
  if (!gradient.is_sparse()) return keep(gradient);
  keep(gradient.sparse().values);
  keep(gradient.sparse().indices);
  keep(gradient.sparse().crows);
}

}  // namespace oarlock::autograd
