#include "cc/autograd/node.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "cc/core/copy.h"

namespace oarlock::autograd {
namespace {

thread_local uint64_t last_sequence = 0;
thread_local Node* nodes_to_destroy = nullptr;
thread_local bool destroying = false;

}  // namespace

constinit std::atomic<void (*)(Node&)> on_record = nullptr;

void Node::take_next_sequence() {
  uint64_t last = last_sequence;
  for (const Input& input : inputs) {
    if (input.edge) last = std::max(last, input.edge.node->sequence);
  }
  sequence = last_sequence = last + 1;
}

Node::~Node() {
  if (function.destroy) function.destroy(function.state);
}

// A node's destructor releases the nodes before it. Queueing them keeps the stack flat, however
// long the tape.
void Node::destroy(Node* node) noexcept {
  node->next_to_destroy = std::exchange(nodes_to_destroy, node);
  if (destroying) return;
  destroying = true;
  while (nodes_to_destroy)
    delete std::exchange(nodes_to_destroy, nodes_to_destroy->next_to_destroy);
  destroying = false;
}

Accumulator::Accumulator(const Tensor& tensor) : Node("leaf") {
  is_accumulator = true;
  take_next_sequence();
  outputs.emplace_back(tensor.meta(), tensor.device(), Slot{0});
}

Tensor Accumulator::take() {
  const std::lock_guard guard(lock);
  reads_as_zero = false;
  return std::move(gradient);
}

bool Accumulator::offer(Tensor& offered) {
  const std::lock_guard guard(lock);
  if (gradient.defined()) return false;
  gradient = std::move(offered);
  return true;
}

Tensor zeros(const TensorMeta& meta, Device device) {
  OARLOCK_CHECK(meta.layout == Layout::STRIDED, NotImplementedError,
                "cannot make a zero gradient for the sparse tensor ", meta);
  Tensor result = Tensor::empty(meta.shape, meta.dtype, device);
  fill_with(result, 0);
  return result;
}

}  // namespace oarlock::autograd
