// The tape: one node for each recorded op, pointing at the nodes that made its inputs.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>

#include "cc/autograd/recorder.h"
#include "cc/core/shared.h"
#include "cc/core/tensor.h"

namespace oarlock::autograd {

class HookList;
struct Node;

// Held for a few instructions, and never while a kernel or a user's function runs: those may wait
// for Python's lock, which a thread waiting here may hold.
class SpinLock {
 public:
  void lock() {
    while (locked_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { locked_.clear(std::memory_order_release); }

 private:
  std::atomic_flag locked_;
};

// Where a tensor's gradient goes: to one output of the node that made it.
struct Edge {
  Shared<Node> node;
  uint32_t output = 0;

  explicit operator bool() const { return static_cast<bool>(node); }
};

// A gradient function refers to no entry that has this slot.
inline constexpr Slot kNoSlot = UINT32_MAX;

struct Node {
  struct Input {
    Edge edge;  // Empty if the input needs no gradient.
    Slot slot;  // kNoSlot if the op has no gradient for it.
  };
  struct Output {
    TensorMeta meta;
    Device device;
    Slot slot;
  };
  // It holds the data and the edge apart, never the tensor. That tensor's history may come to
  // include this node, and the two would keep each other alive.
  struct Saved {
    // Whose history it had. That of an input or an output is found from `index`.
    enum class Origin : uint8_t { OTHER, INPUT, OUTPUT };

    Slot slot;
    Origin origin;
    uint32_t index;
    bool meta_only;    // Then an input has no `data`, since its edge knows its shape.
    Tensor data = {};  // Undefined once released.
    uint64_t version = 0;
    Edge edge = {};  // For Origin::OTHER.
  };

  explicit Node(const char* name) : name(name) {}
  virtual ~Node();
  static void destroy(Node* node) noexcept;

  // Numbers the node after those of its inputs, and after every other that this thread has made.
  void take_next_sequence();

  std::atomic<uint32_t> references = 1;
  bool is_accumulator = false;
  SpinLock lock;  // For `saved` and `hooks`, and an accumulator's gradient.
  union {
    uint64_t sequence = 0;
    Node* next_to_destroy;
  };
  const char* name;
  const char* refusal = nullptr;  // Why an input has no slot.
  const char* origin = nullptr;   // The user's line, if `on_record` has noted it.
  Stream stream = {Device::cpu()};
  GradientFunction function;
  SmallVector<Input, 2> inputs;
  SmallVector<Output, 1> outputs;
  SmallVector<Saved, 2> saved;
  std::shared_ptr<HookList> hooks;
};

// If set, a Recorder calls it with each node that is complete, before any tensor points to that.
extern constinit std::atomic<void (*)(Node&)> on_record;

// Holds a tensor's `grad`. That of a leaf is where the tape ends.
struct Accumulator final : Node {
  explicit Accumulator(const Tensor& tensor);

  // Removes the gradient and returns it.
  Tensor take();
  // Stores a gradient, unless another thread has done so since `take`.
  bool offer(Tensor& gradient);

  Tensor gradient;
  bool reads_as_zero = false;     // Cleared to zero: the zeros are made only if someone looks.
  bool is_wide = false;           // Whether the gradient of a half tensor is kept in float32.
  std::atomic<bool> open = true;  // False once the tensor is gone or has stopped its gradient.
};

// Describes the tensor whose edge it is.
inline const Node::Output& output_at(const Edge& edge) { return edge.node->outputs[edge.output]; }

// Another reference to a node that is known to be alive.
inline Shared<Node> share(Node& node) {
  node.references.fetch_add(1, std::memory_order_relaxed);
  return Shared<Node>(&node);
}

Tensor zeros(const TensorMeta& meta, Device device);

}  // namespace oarlock::autograd
