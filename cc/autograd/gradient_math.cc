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

// A view that a gradient op made would keep its base, and so the memory, shared. A handle that the
// user has too may be that of some tensor's `grad`, which this pass is about to change.
void take_own_handle(Tensor& gradient) {
  if (!gradient.autograd_state() && gradient.use_count() == 1) return;
  if (!is_recorded(gradient)) gradient = detach(gradient);
}

Tensor sum_of(const Tensor& a, const Tensor& b) {
  return a.is_sparse() ? sparse::add_ad_func(a, b) : add_ad_func(a, b);
}

}  // namespace

Tensor exclusive(const Tensor& gradient) {
  if (gradient.is_sparse() || gradient.is_unshared()) return gradient;
  return is_recorded(gradient) ? assign_ad_func(gradient) : copy_of(gradient);
}

Tensor conform(Tensor gradient, const Node::Output& tensor) {
  OARLOCK_CHECK(gradient.shape() == tensor.meta.shape && gradient.device() == tensor.device,
                ValueError, "got the gradient ", gradient, " for a tensor that is ", tensor.meta,
                " on ", tensor.device);
  take_own_handle(gradient);
  if (gradient.dtype() == tensor.meta.dtype) return gradient;
  return cast_ad_func(gradient, tensor.meta.dtype);
}

void add_gradient(Tensor& total, Tensor gradient) {
  if (!total.defined()) {
    total = std::move(gradient);
  } else if (total.is_unshared() && !is_recorded(gradient)) {
    add_(total, gradient);
  } else if (gradient.is_unshared() && !is_recorded(total)) {
    total = add_(gradient, total);
  } else {
    total = sum_of(total, gradient);
  }
}

// The sum is made with the old gradient taken out, because no lock may be held around a kernel.
void accumulate(Accumulator& accumulator, Tensor gradient) {
  if (!accumulator.open) return;
  if (accumulator.is_wide) gradient = to_dtype(gradient, compute_dtype(gradient.dtype()));
  Tensor total = accumulator.take();
  if (!total.defined()) {
    gradient = exclusive(gradient);
    if (accumulator.offer(gradient)) return;
    return accumulate(accumulator, std::move(gradient));
  }
  try {
    if (total.is_sparse()) {
      total = sum_of(total, gradient);
    } else if (total.owns_memory()) {
      add_(total, gradient);
    } else {
      total.rebind(sum_of(total, gradient));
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
