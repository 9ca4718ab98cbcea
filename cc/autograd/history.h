// The link from a tensor to the tape, and from a view to the tensor whose memory it shares.
//
// Note [Writes through views]
// A view remembers its base, which is never itself a view. A recorded write, to the base or through
// any view, gives the *base* a new history and counts as a rewrite. A view that has missed a
// rewrite takes a new history when it is next used: "this region of the base". Regions are found
// from strides, so this needs nothing from the op that made the view.
//
// Several threads may read one view. The first of them catches up, under the history's lock, and
// from then on nothing is written, so all may go on to read the history without it.
#pragma once

#include <cstdint>

#include "cc/autograd/node.h"

namespace oarlock::autograd {

// In order: a view of a view is at least as restricted as its parent.
enum class ViewKind : uint8_t {
  TRACKED,   // Its history follows the base's.
  OPAQUE,    // Its history is not a matter of strides, so it cannot be rebuilt.
  CONSTANT,  // Cut off from a base that has a history, as by `no_grad`.
};

struct History final : AutogradState {
  ~History() override;
  void rebound(const TensorMeta& meta, Device device) override;

  Accumulator* accumulator() const { return static_cast<Accumulator*>(grad_holder.get()); }

  Edge edge;                 // Empty unless the tensor requires a gradient.
  Shared<Node> grad_holder;  // An Accumulator. It is also `edge.node` for a leaf.
  Tensor base;               // Undefined unless this is a view.
  uint64_t rewrites = 0;     // For a view, how many of its base's it has seen.
  ViewKind view_kind = ViewKind::TRACKED;
  bool retains_grad = false;
  bool has_had_base = false;  // Unlike `base`, catching up leaves this alone.
  SpinLock lock;
};

// Catches up with the rewrites of its base.
void update_view(const Tensor& view, History& history);

// Null if the tensor has none. A view's is brought up to date first.
inline History* find_history(const Tensor& tensor) {
  auto* history = static_cast<History*>(tensor.autograd_state());
  if (history && history->has_had_base) update_view(tensor, *history);
  return history;
}
History& history_of(const Tensor& tensor);

// Empty unless the tensor requires a gradient.
Edge edge_of(const Tensor& tensor);
void set_edge(History& history, Edge edge);

// Throws if a recorded op may not overwrite the tensor or, without `elements`, change its shape.
void check_writable(const Tensor& tensor, bool elements);
// Says that the tensor's elements are now those that `edge` made.
void record_write(const Tensor& tensor, Edge edge);

// Throws if a tensor that was saved for a gradient has been freed or overwritten.
void check_saved(const Node::Saved& saved);

// Makes the `grad` of a float16 or bfloat16 tensor float32, so that it adds up in that.
void widen_grad(const Tensor& tensor);

// A tensor's own, or that of its values if it is sparse. Null for a placeholder.
const Storage& memory_of(const Tensor& tensor);
bool share_memory(const Tensor& a, const Tensor& b);

// Links a new tensor to the one whose memory it shares.
void link_view(const Tensor& view, const Tensor& parent, ViewKind kind);

}  // namespace oarlock::autograd
