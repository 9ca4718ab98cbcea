// What one run of a row program leaves on the tape.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "cc/autograd/node.h"
#include "cc/autograd/rows/passes.h"

namespace oarlock::autograd::rows {

// The last few things made, by the flags that they were made for.
template <class T>
class ByFlags {
 public:
  std::shared_ptr<T> get(const std::vector<bool>& flags, const auto& make) {
    const std::lock_guard guard(lock_);
    const auto found = std::ranges::find(entries_, flags, &Entry::flags);
    if (found != entries_.end()) return found->made;
    if (entries_.size() == kCapacity) entries_.erase(entries_.begin());
    return entries_.emplace_back(flags, make()).made;
  }

 private:
  static constexpr size_t kCapacity = 8;
  struct Entry {
    std::vector<bool> flags;
    std::shared_ptr<T> made;
  };

  SpinLock lock_;
  std::vector<Entry> entries_;
};

// A program, for one choice of the inputs that need gradients.
struct Variant {
  Variant(std::shared_ptr<const RowProgram> program, const std::vector<bool>& needed);

  std::shared_ptr<const RowProgram> program;
  ForwardPass forward;
  // For each input and output of the tape's node, its number in the program.
  std::vector<size_t> node_inputs;
  std::vector<size_t> node_outputs;
  size_t saving_terms = 0;
  ByFlags<const BackwardPass> backward;
  // Code that takes higher orders will do so again, and the separate ops are quicker for that.
  std::atomic<bool> was_replayed = false;
};

// The tensors of a run, as the areas of a schedule.
class RunTensors {
 public:
  RunTensors(const RowProgram& program, const Shape& row_shape, size_t count);

  Shape shape_of(const Term& term) const;
  // Takes a copy if the tensor's rows are not contiguous and evenly spaced.
  void set(size_t index, const Term& term, Tensor tensor);
  const Tensor& make(size_t index, const Term& term);
  Tensor take(size_t index) { return std::move(tensors_[index]); }
  void run(const Schedule& schedule, const Tensor& kept) const;

 private:
  const RowProgram& program_;
  const Shape& row_shape_;
  std::vector<Tensor> tensors_;
  std::vector<int64_t> strides_;
};

// What the gradient reads. It has no history, like all that nodes save.
struct Saved {
  struct Entry {
    Tensor data;  // Undefined unless it is saved.
    uint64_t version = 0;
  };

  Tensor kept;
  std::vector<Entry> tensors;  // The inputs, and then the outputs.
};

// The node's gradient function. It frees and checks saved tensors op by op, as the separate nodes
// would, since one pass may differentiate only some of the ops.
class RecordedRun {
 public:
  RecordedRun(std::shared_ptr<Variant> variant, Shape row_shape, Saved saved, Node& node);

  void differentiate(BackwardCall& call);

 private:
  std::shared_ptr<const Saved> use_saved(const BackwardPass& pass, bool keep);
  void run_fused(const BackwardPass& pass, const Saved& saved, std::span<const Tensor> grads,
                 std::span<Tensor* const> results) const;
  // For higher orders: puts the separate ops on the tape, and differentiates those.
  void replay(const Saved& saved, std::span<const Tensor> grads,
              std::span<Tensor* const> results) const;

  std::shared_ptr<Variant> variant_;
  Shape row_shape_;
  Node& node_;  // Its lock is for the rest.
  std::shared_ptr<const Saved> saved_;
  std::vector<bool> is_freed_;  // By term.
  size_t terms_to_free_;
};

}  // namespace oarlock::autograd::rows
