// Hearing of each leaf's gradient as soon as it is whole, so that data parallelism can send it
// while the backward pass goes on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "cc/autograd/node.h"

namespace oarlock::autograd {

// `backward` writes a watched leaf once its last use has run, and not at the end of the pass. So a
// pass that fails may have changed it.
class LeafWatcher {
 public:
  LeafWatcher();
  LeafWatcher(const LeafWatcher&) = delete;
  LeafWatcher& operator=(const LeafWatcher&) = delete;
  virtual ~LeafWatcher();

  // The pass has added to the `grad` of this leaf. One that it starts may add to it again.
  virtual void on_gradient(size_t index) = 0;
  // A pass that made such a call has ended, with all those that it started.
  virtual void on_end(bool failed) = 0;
};

// Lasts while the watcher does, or until a leaf is given another. They need not require a gradient.
void watch_leaves(const std::vector<Tensor>& leaves, const std::shared_ptr<LeafWatcher>& watcher);

// The watched leaves of one call of `backward`.
class WatchedLeaves {
 public:
  explicit WatchedLeaves(const std::vector<Edge>& roots);
  WatchedLeaves(const WatchedLeaves&) = delete;
  WatchedLeaves& operator=(const WatchedLeaves&) = delete;
  ~WatchedLeaves();

  // The sequence of the oldest node that sends to the leaf. 0 if it is not watched.
  uint64_t last_use(const Node& leaf) const;
  void announce(const Node& leaf);
  void end(bool failed);

 private:
  struct Leaf {
    std::shared_ptr<LeafWatcher> watcher;
    size_t index;
    uint64_t last_use;
  };

  std::unordered_map<const Node*, Leaf> leaves_;
  WatchedLeaves* outermost_;  // Of the passes on this thread. It ends the watchers of them all.
  std::vector<std::shared_ptr<LeafWatcher>> to_end_;
};

}  // namespace oarlock::autograd
