#include "cc/autograd/leaf_watcher.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "cc/autograd/history.h"
#include "cc/autograd/hooks.h"

namespace oarlock::autograd {
namespace {

constinit std::atomic<int> live_watchers = 0;  // With none, a pass need not survey its tape.
constinit thread_local WatchedLeaves* running = nullptr;

HookList::Watch watch_on(Node& leaf) {
  const std::lock_guard guard(leaf.lock);
  return leaf.hooks ? leaf.hooks->watch() : HookList::Watch();
}

}  // namespace

LeafWatcher::LeafWatcher() { ++live_watchers; }
LeafWatcher::~LeafWatcher() { --live_watchers; }

void watch_leaves(const std::vector<Tensor>& leaves, const std::shared_ptr<LeafWatcher>& watcher) {
  for (size_t index = 0; index < leaves.size(); ++index) {
    Shared<Node>& holder = history_of(leaves[index]).grad_holder;
    if (!holder) holder = Shared<Node>(new Accumulator(leaves[index]));
    hooks_of(*holder.get())->set_watch({watcher, index});
  }
}

WatchedLeaves::WatchedLeaves(const std::vector<Edge>& roots) {
  std::vector<const Node*> pending;
  std::unordered_set<const Node*> met;
  const auto follow = [&](const Edge& edge, uint64_t user) {
    Node* node = edge.node.get();
    if (!node) return;
    if (!node->is_accumulator) {
      if (met.insert(node).second) pending.push_back(node);
    } else if (const auto found = leaves_.find(node); found != leaves_.end()) {
      found->second.last_use = std::min(found->second.last_use, user);
    } else if (const HookList::Watch watch = watch_on(*node); auto watcher = watch.watcher.lock()) {
      leaves_[node] = {std::move(watcher), watch.index, user};
    }
  };
  if (live_watchers > 0) {
    for (const Edge& root : roots) follow(root, UINT64_MAX);
  }
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    for (const Node::Input& input : node->inputs) follow(input.edge, node->sequence);
  }
  outermost_ = running = running ? running : this;
}

WatchedLeaves::~WatchedLeaves() {
  if (running == this) running = nullptr;
}

uint64_t WatchedLeaves::last_use(const Node& leaf) const {
  const auto found = leaves_.find(&leaf);
  return found == leaves_.end() ? 0 : found->second.last_use;
}

void WatchedLeaves::announce(const Node& leaf) {
  const auto found = leaves_.find(&leaf);
  if (found == leaves_.end()) return;
  const Leaf& watched = found->second;
  auto& to_end = outermost_->to_end_;
  if (std::ranges::count(to_end, watched.watcher) == 0) to_end.push_back(watched.watcher);
  watched.watcher->on_gradient(watched.index);
}

// A watcher that throws leaves the rest to be told of that failure.
void WatchedLeaves::end(bool failed) {
  while (!to_end_.empty()) {
    const std::shared_ptr<LeafWatcher> watcher = std::move(to_end_.back());
    to_end_.pop_back();
    watcher->on_end(failed);
  }
}

}  // namespace oarlock::autograd
