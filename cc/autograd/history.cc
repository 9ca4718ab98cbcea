#include "cc/autograd/history.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "cc/autograd/hooks.h"
#include "cc/autograd/region.h"
#include "cc/core/copy.h"

namespace oarlock::autograd {
namespace {

History* stored_history(const Tensor& tensor) {
  return static_cast<History*>(tensor.autograd_state());
}

uint64_t rewrites_of(const Tensor& base) {
  const History* history = stored_history(base);
  return history ? history->rewrites : 0;
}

// A node that stands for `view`, and is an error to differentiate.
Edge refusing_edge(const Tensor& view, Edge source, const char* reason) {
  Shared<Node> node(new Node("view"));
  node->refusal = reason;
  node->inputs.emplace_back(std::move(source), kNoSlot);
  node->outputs.emplace_back(view.meta(), view.device(), Slot{0});
  node->take_next_sequence();
  return {std::move(node)};
}

Edge rebuilt_edge(const Tensor& view, const History& history) {
  Edge source = edge_of(history.base);
  if (!source || !is_floating(view.dtype())) return {};
  if (history.view_kind == ViewKind::OPAQUE) {
    return refusing_edge(view, std::move(source),
                         "a tensor was used after an in-place write to another that shares its "
                         "memory (one is sparse, or the output of a PyLayer); clone() it first");
  }
  if (!share_memory(view, history.base)) {
    return refusing_edge(view, std::move(source),
                         "a view was used after its base was both written and given other memory "
                         "in place; take the view again");
  }
  if (repeats_elements(view)) {
    return refusing_edge(view, std::move(source),
                         "an expanded tensor was used after an in-place write to the tensor that "
                         "it expands; expand it again after the write, or clone() it before");
  }
  return read_region(source, history.base, view);
}

bool is_trainable_leaf(const History* history) {
  return history && history->edge && history->edge.node->is_accumulator;
}

// Nodes that are recorded already read their input's shape from its accumulator, so they keep the
// old one.
void renew_accumulator(History& history, const Tensor& described) {
  Accumulator& old = *history.accumulator();
  auto* renewed = new Accumulator(described);
  Shared<Node> holder(renewed);
  renewed->is_wide = old.is_wide;
  renewed->open = old.open.exchange(false);
  if (renewed->open) old.refusal = "a leaf tensor was given another shape after it was used";
  old.take();
  {
    const std::lock_guard guard(old.lock);
    renewed->hooks = std::move(old.hooks);
  }
  Edge edge = is_trainable_leaf(&history) ? Edge{holder} : history.edge;
  set_edge(history, {});
  history.grad_holder = std::move(holder);
  set_edge(history, std::move(edge));
}

void convert_gradient(Accumulator& accumulator, DType dtype, Device device) {
  if (!accumulator.gradient.defined() || accumulator.gradient.is_sparse()) return;
  Tensor gradient = accumulator.take();
  gradient =
      to_device(to_dtype(gradient, accumulator.is_wide ? compute_dtype(dtype) : dtype), device);
  accumulator.offer(gradient);
}

}  // namespace

// The tape may outlive the tensor. Nobody can read its gradient then.
History::~History() {
  if (!grad_holder) return;
  accumulator()->open = false;
  accumulator()->take();
}

// Gradient kernels trust that an edge has the shape of its tensor. If the change is recorded, the
// op goes on to replace the edge.
void History::rebound(const TensorMeta& meta, Device device) {
  if (!is_floating(meta.dtype)) {
    set_edge(*this, {});
    if (grad_holder) {
      accumulator()->open = false;
      accumulator()->take();
    }
  }
  if (edge && !is_trainable_leaf(this) && output_at(edge).meta.shape != meta.shape) {
    set_edge(*this, refusing_edge(Tensor::placeholder(meta, device), edge,
                                  "a tensor was given another shape in place under no_grad(), "
                                  "which its gradient cannot follow"));
  }
  if (!grad_holder) return;
  Node::Output& described = grad_holder->outputs[0];
  if (described.meta.shape != meta.shape) {
    return renew_accumulator(*this, Tensor::placeholder(meta, device));
  }
  const bool is_converted = described.meta.dtype != meta.dtype || described.device != device;
  described = {meta, device, 0};
  if (is_converted) convert_gradient(*accumulator(), meta.dtype, device);
}

// See Note [Writes through views].
void update_view(const Tensor& view, History& history) {
  // These outlast the lock, since freeing a hook or imported memory may wait for Python's.
  Edge outdated;
  Tensor former_base;
  const std::lock_guard guard(history.lock);
  if (!history.base.defined()) return;
  if (const uint64_t rewrites = rewrites_of(history.base); history.rewrites != rewrites) {
    if (history.view_kind != ViewKind::CONSTANT) {
      outdated = history.edge;
      set_edge(history, rebuilt_edge(view, history));
    }
    history.rewrites = rewrites;
  }
  // One of them may have been given other memory, as by a `reshape_` that had to copy.
  if (!share_memory(view, history.base)) former_base = std::move(history.base);
}

History& history_of(const Tensor& tensor) {
  if (History* history = find_history(tensor)) return *history;
  tensor.set_autograd_state(std::make_unique<History>());
  return *stored_history(tensor);
}

Edge edge_of(const Tensor& tensor) {
  const History* history = find_history(tensor);
  return history ? history->edge : Edge();
}

void set_edge(History& history, Edge edge) {
  if (history.retains_grad) [[unlikely]] {
    if (history.edge) hooks_of(*history.edge.node.get())->stop_retaining(history.grad_holder.get());
    if (edge) hooks_of(*edge.node.get())->retain(edge.output, history.grad_holder);
  }
  history.edge = std::move(edge);
}

void check_writable(const Tensor& tensor, bool elements) {
  const History* history = find_history(tensor);
  OARLOCK_CHECK(!is_trainable_leaf(history), ValueError,
                "cannot write in place to a leaf tensor that requires a gradient; use no_grad(), "
                "or write to a clone()");
  if (!elements || !history || !history->base.defined()) return;
  OARLOCK_CHECK(!is_trainable_leaf(find_history(history->base)), ValueError,
                "cannot write in place to a view of a leaf tensor that requires a gradient; use "
                "no_grad(), or write to a clone()");
  OARLOCK_CHECK(history->view_kind != ViewKind::CONSTANT, ValueError,
                "cannot write in place to a view that was cut off from its base's gradient, by "
                "no_grad() or stop_gradient; write under no_grad(), or take the view again");
  OARLOCK_CHECK(
      history->view_kind != ViewKind::OPAQUE, ValueError,
      "cannot write in place to a tensor that shares memory with a sparse tensor, or with "
      "an input or output of a PyLayer; write to a clone()");
  OARLOCK_CHECK(!repeats_elements(history->base), ValueError,
                "cannot write in place to a view of an expanded tensor; write to a clone()");
}

void record_write(const Tensor& tensor, Edge edge) {
  History* history = &history_of(tensor);
  if (history->base.defined()) {
    const Tensor& base = history->base;
    edge = write_region(edge_of(base), edge, base, tensor);
    history = &history_of(base);
  }
  set_edge(*history, std::move(edge));
  ++history->rewrites;
}

const Storage& memory_of(const Tensor& tensor) {
  const bool has_parts = tensor.is_sparse() && !tensor.is_placeholder();
  return has_parts ? tensor.sparse().values.storage() : tensor.storage();
}

bool share_memory(const Tensor& a, const Tensor& b) {
  return memory_of(a) && memory_of(a) == memory_of(b);
}

void link_view(const Tensor& view, const Tensor& parent, ViewKind kind) {
  const History* inherited = find_history(parent);
  History& history = history_of(view);
  const bool parent_is_view = inherited && inherited->base.defined();
  history.base = parent_is_view ? inherited->base : parent;
  history.view_kind = parent_is_view ? std::max(kind, inherited->view_kind) : kind;
  history.rewrites = rewrites_of(history.base);
  history.has_had_base = true;
}

}  // namespace oarlock::autograd
